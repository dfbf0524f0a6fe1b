#include "gst/properties/table.h"

namespace cudacam::gst {

Properties joined(std::initializer_list<Properties> lists) {
  Properties all;
  for (const Properties& rows : lists) all.insert(all.end(), rows.begin(), rows.end());
  return all;
}

GType enum_type(const char* name, const GEnumValue* choices) {
  GType type = g_type_from_name(name);
  if (type == G_TYPE_INVALID) {
    type = g_enum_register_static(name, choices);
    gst_type_mark_as_plugin_api(type, static_cast<GstPluginAPIFlags>(0));
  }
  return type;
}

}  // namespace cudacam::gst
