// The GObject side of an element: its type, its properties, and the callbacks into AsyncFilter.
#include "gst/async_filter.h"
#include "gst/bus.h"
#include "gst/presets.h"

namespace cudacam::gst {
namespace {

struct Element {
  GstBaseTransform parent;
  AsyncFilter* filter;
};

struct ElementClass {
  GstBaseTransformClass parent;
  const ElementDescription* description;
  GstDebugCategory* category;
};

AsyncFilter& filter_of(void* element) { return *static_cast<Element*>(element)->filter; }

/// Calls into the filter of an element, behind the exception barrier.
template <class Result, class Body>
Result call(void* element, Result failure, const Body& body) {
  return guarded(GST_ELEMENT_CAST(element), failure, [&] { return body(filter_of(element)); });
}

template <class Body>
gboolean succeeds(void* element, const Body& body) {
  return call(element, FALSE, [&](AsyncFilter& filter) {
    body(filter);
    return TRUE;
  });
}

std::vector<GParamSpec*> common_properties() {
  static constexpr GEnumValue kBackends[] = {
      choice(BackendKind::Auto, "auto", "The GPU if there is a usable one, else the CPU"),
      choice(BackendKind::Cuda, "cuda", "The GPU"),
      choice(BackendKind::Cpu, "cpu", "The CPU"),
      {},
  };
  return {
      enum_property({"backend", "Back end", "Where to do the work", Access::Stopped}, 0,
                    "GstCudacamBackend", kBackends),
      enum_property(
          {"active-backend", "Active back end",
           "Where the work is done (auto until the element first starts)", Access::ReadOnly},
          0, "GstCudacamBackend", kBackends),
      int_property({"cuda-device-id", "CUDA device ID",
                    "Index of the GPU (-1 = the pipeline's, else the first)", Access::Stopped},
                   -1, -1, G_MAXINT),
      uint_property(
          {"frames-in-flight", "Frames in flight",
           "Frames worked on at once; 3 overlaps upload, kernels and download", Access::Stopped},
          3, 1, 8),
      uint_property({"n-threads", "Threads",
                     "Most threads for the CPU back end and the staging copy (0 = one per core)",
                     Access::Stopped},
                    0, 0, G_MAXINT),
      uint_property({"stride", "Stride",
                     "Bytes from one row of Bayer input to the next (0 = from the video meta or "
                     "the buffer's size)"},
                    0, 0, G_MAXINT),
      g_param_spec_boxed(
          "stats", "Statistics", "Frames, bytes and times in nanoseconds since the element started",
          GST_TYPE_STRUCTURE, static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)),
  };
}

void init_object_class(GObjectClass* object_class, const ElementDescription& description) {
  object_class->set_property = [](GObject* object, guint, const GValue* value, GParamSpec* spec) {
    succeeds(object, [&](AsyncFilter& filter) { filter.set_property(spec, value); });
  };
  object_class->get_property = [](GObject* object, guint, GValue* value, GParamSpec* spec) {
    succeeds(object, [&](AsyncFilter& filter) { filter.get_property(spec, value); });
  };
  object_class->finalize = [](GObject* object) {
    delete &filter_of(object);
    G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM))->finalize(object);
  };
  guint id = 0;
  for (const auto& specs : {common_properties(), description.properties()}) {
    for (GParamSpec* spec : specs) g_object_class_install_property(object_class, ++id, spec);
  }
}

void init_element_class(GstElementClass* element_class, const ElementDescription& description) {
  gst_element_class_set_static_metadata(element_class, description.long_name,
                                        description.classification, description.summary,
                                        "The cudacam contributors");
  const auto in_any_memory = [](CapsRef caps) {
    return CUDACAM_HAVE_CUDA ? with_device_memory(std::move(caps)) : std::move(caps);
  };
  add_pad_template(element_class, GST_PAD_SINK, in_any_memory(description.sink_caps()));
  add_pad_template(element_class, GST_PAD_SRC, in_any_memory(description.source_caps()));
}

void init_negotiation(GstBaseTransformClass* base) {
  base->transform_caps = [](GstBaseTransform* self, GstPadDirection from, GstCaps* caps,
                            GstCaps* wanted) {
    CapsRef other(call<GstCaps*>(self, nullptr, [&](AsyncFilter& filter) {
      return filter.transform_caps(from, caps).release();
    }));
    if (!other) return gst_caps_new_empty();
    return (wanted ? intersect(wanted, other.get()) : std::move(other)).release();
  };
  base->fixate_caps = [](GstBaseTransform* self, GstPadDirection from, GstCaps* caps,
                         GstCaps* other) {
    return call<GstCaps*>(self, nullptr, [&](AsyncFilter& filter) {
      return filter.fixate_caps(from, caps, CapsRef(other)).release();
    });
  };
  base->set_caps = [](GstBaseTransform* self, GstCaps* input, GstCaps* output) -> gboolean {
    return call(self, false, [&](AsyncFilter& filter) { return filter.set_caps(input, output); });
  };
  base->propose_allocation = [](GstBaseTransform* self, GstQuery*, GstQuery* query) -> gboolean {
    return call(self, false, [&](AsyncFilter& filter) { return filter.propose_allocation(query); });
  };
  base->decide_allocation = [](GstBaseTransform* self, GstQuery* query) {
    return succeeds(self, [&](AsyncFilter& filter) { filter.decide_allocation(query); });
  };
}

void init_streaming(GstBaseTransformClass* base) {
  base->start = [](GstBaseTransform* self) {
    return succeeds(self, [](AsyncFilter& filter) { filter.start(); });
  };
  base->stop = [](GstBaseTransform* self) {
    return succeeds(self, [](AsyncFilter& filter) { filter.stop(); });
  };
  base->src_event = [](GstBaseTransform* self, GstEvent* event) -> gboolean {
    return call(self, false,
                [&](AsyncFilter& filter) { return filter.handle_source_event(event); });
  };
  base->query = [](GstBaseTransform* self, GstPadDirection pad, GstQuery* query) -> gboolean {
    return call(self, false, [&](AsyncFilter& filter) { return filter.handle_query(pad, query); });
  };
  base->submit_input_buffer = [](GstBaseTransform* self, gboolean is_discont, GstBuffer* buffer) {
    return call(self, GST_FLOW_ERROR,
                [&](AsyncFilter& filter) { return filter.receive(BufferRef(buffer), is_discont); });
  };
  // Frames leave through the output task, never through the base class.
  base->generate_output = [](GstBaseTransform*, GstBuffer** output) {
    *output = nullptr;
    return GST_FLOW_OK;
  };
  // Never called, but without it the base class would not negotiate an output pool.
  base->transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_ERROR; };
  // The picture keeps its geometry, so only metas that hold on to the input's memory are wrong.
  base->transform_meta = [](GstBaseTransform*, GstBuffer*, GstMeta* meta, GstBuffer*) -> gboolean {
    return !gst_meta_api_type_has_tag(
        meta->info->api, g_quark_from_static_string(GST_META_TAG_MEMORY_REFERENCE_STR));
  };
}

/// GObject cannot refuse a class or an instance: without memory for one, GLib too ends the process.
void init_class(gpointer type_class, gpointer data) noexcept {
  auto* element_class = static_cast<ElementClass*>(type_class);
  const auto& description = *static_cast<const ElementDescription*>(data);
  element_class->description = &description;
  GST_DEBUG_CATEGORY_INIT(element_class->category, description.name, 0, description.long_name);
  init_object_class(G_OBJECT_CLASS(type_class), description);
  init_element_class(GST_ELEMENT_CLASS(type_class), description);
  init_negotiation(&element_class->parent);
  init_streaming(&element_class->parent);
}

gboolean activate_source_pad(GstPad* /*pad*/, GstObject* parent, GstPadMode mode, gboolean active) {
  if (mode != GST_PAD_MODE_PUSH) return FALSE;
  return active || succeeds(parent, [](AsyncFilter& filter) { filter.stop_output(); });
}

/// The base class's `sink_event` could not tell upstream that a failure is only a stop.
GstFlowReturn handle_sink_event(GstPad* /*pad*/, GstObject* parent, GstEvent* event) {
  return call(parent, GST_FLOW_ERROR,
              [&](AsyncFilter& filter) { return filter.handle_sink_event(event); });
}

void init_instance(GTypeInstance* instance, gpointer type_class) noexcept {
  auto* element = reinterpret_cast<Element*>(instance);
  const auto* element_class = static_cast<const ElementClass*>(type_class);
  // NOLINTBEGIN(bugprone-unhandled-exception-at-new): see init_class.
  element->filter =
      new AsyncFilter(&element->parent, *element_class->description,
                      own_properties(G_OBJECT_GET_CLASS(instance)), element_class->category);
  // NOLINTEND(bugprone-unhandled-exception-at-new)
  // Otherwise the base class would clear the GAP flag.
  gst_base_transform_set_gap_aware(&element->parent, TRUE);
  gst_pad_set_activatemode_function(element->parent.srcpad, activate_source_pad);
  gst_pad_set_event_full_function(element->parent.sinkpad, handle_sink_event);
}

}  // namespace

bool register_element(GstPlugin* plugin, const ElementDescription& description) {
  GTypeInfo info{};
  info.class_size = sizeof(ElementClass);
  info.class_init = init_class;
  info.class_data = &description;
  info.instance_size = sizeof(Element);
  info.instance_init = init_instance;
  const GType type = g_type_register_static(GST_TYPE_BASE_TRANSFORM, description.type_name, &info,
                                            G_TYPE_FLAG_FINAL);
  add_preset_interface(type);
  return gst_element_register(plugin, description.name, GST_RANK_NONE, type);
}

}  // namespace cudacam::gst
