// Scoped owners of GStreamer's objects.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace cudacam::gst {

struct MiniObjectUnref {
  void operator()(void* object) const { gst_mini_object_unref(GST_MINI_OBJECT_CAST(object)); }
};

template <auto kRelease>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    kRelease(object);
  }
};

template <class T>
using ObjectRef = std::unique_ptr<T, Releaser<gst_object_unref>>;
template <class T>
using MiniObjectRef = std::unique_ptr<T, MiniObjectUnref>;

using BufferRef = MiniObjectRef<GstBuffer>;
using CapsRef = MiniObjectRef<GstCaps>;
using PoolRef = ObjectRef<GstBufferPool>;
using OwnedStructure = std::unique_ptr<GstStructure, Releaser<gst_structure_free>>;
using OwnedText = std::unique_ptr<gchar, Releaser<g_free>>;
using OwnedError = std::unique_ptr<GError, Releaser<g_error_free>>;
using StreamLock = std::unique_ptr<GRecMutexLocker, Releaser<g_rec_mutex_locker_free>>;

inline StreamLock lock_stream(GstPad* pad) {
  return StreamLock(g_rec_mutex_locker_new(GST_PAD_GET_STREAM_LOCK(pad)));
}

class OwnedValue {
 public:
  explicit OwnedValue(GType type) { g_value_init(&value_, type); }
  ~OwnedValue() { g_value_unset(&value_); }
  OwnedValue(const OwnedValue&) = delete;
  OwnedValue& operator=(const OwnedValue&) = delete;

  GValue* get() { return &value_; }

 private:
  GValue value_ = G_VALUE_INIT;
};

}  // namespace cudacam::gst
