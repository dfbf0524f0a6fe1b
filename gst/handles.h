// Scoped owners of GStreamer's objects.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace cudacam::gst {

struct MiniObjectUnref {
  void operator()(void* object) const { gst_mini_object_unref(GST_MINI_OBJECT_CAST(object)); }
};

struct ObjectUnref {
  void operator()(void* object) const { gst_object_unref(object); }
};

struct StructureFree {
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
};

struct GFree {
  void operator()(void* memory) const { g_free(memory); }
};

template <class T>
using ObjectRef = std::unique_ptr<T, ObjectUnref>;
template <class T>
using MiniObjectRef = std::unique_ptr<T, MiniObjectUnref>;

using BufferRef = MiniObjectRef<GstBuffer>;
using CapsRef = MiniObjectRef<GstCaps>;
using PoolRef = ObjectRef<GstBufferPool>;
using OwnedStructure = std::unique_ptr<GstStructure, StructureFree>;
using OwnedText = std::unique_ptr<gchar, GFree>;

}  // namespace cudacam::gst
