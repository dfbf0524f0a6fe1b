#pragma once

#include <gst/gst.h>

namespace cudacam::gst {

/// The name of a structure or a field, for those that are made by the thousand. Before GStreamer
/// 1.26, each use of a plain string takes a lock that all of the process's threads share.
class Name {
 public:
  /// `text` must be a literal.
  explicit Name(const char* text) : quark_(g_quark_from_static_string(text)) {}

#if GST_CHECK_VERSION(1, 26, 0)
  GstStructure* new_structure() const {
    return gst_structure_new_static_str_empty(g_quark_to_string(quark_));
  }
  void take_value(GstStructure* owner, GValue* value) const {
    gst_structure_take_value_static_str(owner, g_quark_to_string(quark_), value);
  }
#else
  GstStructure* new_structure() const { return gst_structure_new_id_empty(quark_); }
  void take_value(GstStructure* owner, GValue* value) const {
    gst_structure_id_take_value(owner, quark_, value);
  }
#endif

 private:
  GQuark quark_;
};

}  // namespace cudacam::gst
