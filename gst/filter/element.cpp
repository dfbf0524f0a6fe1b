// The GObject side of an element: its type, its properties, and the callbacks into AsyncFilter.
#include <algorithm>

#include "gst/filter/filter.h"
#include "gst/properties/object.h"
#include "gst/support/bus.h"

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

/// A method of the filter that says whether it succeeded, as a `guarded` C function.
template <auto kMethod>
constexpr auto kForwarded = [](GstBaseTransform* self, auto... arguments) {
  return guarded(self, [&]() -> gboolean { return (filter_of(self).*kMethod)(arguments...); });
};

PropertyTable whole_table(const ElementDescription& description) {
  return [own = description.properties](const PropertyValues& values) {
    return joined({table_of<CommonSettings, CommonReadouts>(values), own(values)});
  };
}

void init_object_class(GObjectClass* object_class, const PropertyTable& properties) {
  install_properties(object_class, properties);
  object_class->finalize = [](GObject* object) {
    delete &filter_of(object);
    G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM))->finalize(object);
  };

  // `stats` is in no table, since it is put together only when it is read.
  static const auto get_from_table = object_class->get_property;
  object_class->get_property = [](GObject* object, guint id, GValue* value, GParamSpec* spec) {
    if (spec->value_type != GST_TYPE_STRUCTURE) return get_from_table(object, id, value, spec);
    g_value_take_boxed(value, filter_of(object).stats().to_structure().release());
  };
  g_object_class_install_property(
      object_class, properties({}).size() + 1,
      g_param_spec_boxed(
          "stats", "Statistics", "Frames, bytes and times in nanoseconds since the element started",
          GST_TYPE_STRUCTURE, static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));
}

gboolean post_message(GstElement* element, GstMessage* message) {
  MiniObjectRef<GstMessage> owned(message);
  return filter_of(element).admit_message(message) &&
         GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM))
             ->post_message(element, owned.release());
}

void init_element_class(GstElementClass* element_class, const ElementDescription& description) {
  gst_element_class_set_static_metadata(element_class, description.long_name,
                                        description.classification, description.summary,
                                        "The cudacam contributors");
  element_class->post_message = kGuarded<post_message>;
  add_pad_template(element_class, GST_PAD_SINK,
                   in_any_memory(description.sink_caps(), CUDACAM_HAVE_CUDA));
  add_pad_template(element_class, GST_PAD_SRC,
                   in_any_memory(description.source_caps(), CUDACAM_HAVE_CUDA));
}

void init_negotiation(GstBaseTransformClass* base) {
  base->transform_caps = [](GstBaseTransform* self, GstPadDirection from, GstCaps* caps,
                            GstCaps* wanted) {
    CapsRef other = guarded(self, [&] { return filter_of(self).transform_caps(from, caps); });
    if (!other) return gst_caps_new_empty();
    return (wanted ? intersect(wanted, other.get()) : std::move(other)).release();
  };
  base->fixate_caps = [](GstBaseTransform* self, GstPadDirection from, GstCaps* caps,
                         GstCaps* other) {
    return guarded(
        self, [&] { return filter_of(self).fixate_caps(from, caps, CapsRef(other)).release(); });
  };
  base->set_caps = kForwarded<&AsyncFilter::set_caps>;
  base->propose_allocation = kForwarded<&AsyncFilter::propose_allocation>;
  base->decide_allocation = kForwarded<&AsyncFilter::decide_allocation>;
}

void init_streaming(GstBaseTransformClass* base) {
  base->start = kForwarded<&AsyncFilter::start>;
  base->stop = kForwarded<&AsyncFilter::stop>;
  base->src_event = kForwarded<&AsyncFilter::handle_source_event>;
  base->query = kForwarded<&AsyncFilter::handle_query>;
  base->submit_input_buffer = [](GstBaseTransform* self, gboolean is_discont, GstBuffer* buffer) {
    return guarded(self, [&] { return filter_of(self).receive(BufferRef(buffer), is_discont); });
  };
  // Frames leave through the output task, never through the base class.
  base->generate_output = [](GstBaseTransform*, GstBuffer** output) {
    *output = nullptr;
    return GST_FLOW_OK;
  };
  // Never called, but without it the base class would not negotiate an output pool.
  base->transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_ERROR; };
  // Metas that hold on to the input's memory are wrong. `move_metas` sees to the geometry.
  base->transform_meta = [](GstBaseTransform*, GstBuffer*, GstMeta* meta, GstBuffer*) -> gboolean {
    return !gst_meta_api_type_has_tag(
        meta->info->api, g_quark_from_static_string(GST_META_TAG_MEMORY_REFERENCE_STR));
  };
}

void init_class(gpointer type_class, gpointer data) noexcept {
  auto* element_class = static_cast<ElementClass*>(type_class);
  const auto& description = *static_cast<const ElementDescription*>(data);
  element_class->description = &description;
  GST_DEBUG_CATEGORY_INIT(element_class->category, description.name, 0, description.long_name);
  init_object_class(G_OBJECT_CLASS(type_class), whole_table(description));
  init_element_class(GST_ELEMENT_CLASS(type_class), description);
  init_negotiation(&element_class->parent);
  init_streaming(&element_class->parent);
}

gboolean activate_source_pad(GstPad* /*pad*/, GstObject* parent, GstPadMode mode, gboolean active) {
  if (mode != GST_PAD_MODE_PUSH) return FALSE;
  return active || guarded(parent, [&] {
           filter_of(parent).stop_output();
           return true;
         });
}

/// The pad is open while the base class starts the element and then forgets its caps. Those that
/// a running upstream sent in between would be lost.
void guard_activation(GstPad* sink_pad) {
  static const GstPadActivateModeFunction activate = GST_PAD_ACTIVATEMODEFUNC(sink_pad);
  gst_pad_set_activatemode_function(
      sink_pad, [](GstPad* pad, GstObject* parent, GstPadMode mode, gboolean active) {
        const StreamLock streaming = active ? lock_stream(pad) : nullptr;
        return activate(pad, parent, mode, active);
      });
}

/// The base class's `sink_event` could not tell upstream that a failure is only a stop.
GstFlowReturn handle_sink_event(GstPad* /*pad*/, GstObject* parent, GstEvent* event) {
  return guarded(parent, [&] { return filter_of(parent).handle_sink_event(event); });
}

void init_instance(GTypeInstance* instance, gpointer type_class) noexcept {
  auto* element = reinterpret_cast<Element*>(instance);
  const auto* element_class = static_cast<const ElementClass*>(type_class);
  // NOLINTBEGIN(bugprone-unhandled-exception-at-new): GObject cannot refuse an instance.
  element->filter =
      new AsyncFilter(&element->parent, *element_class->description,
                      whole_table(*element_class->description), element_class->category);
  // NOLINTEND(bugprone-unhandled-exception-at-new)
  // Otherwise it would offer upstream the size that downstream wants, before the one that gives it.
  if (element_class->description->reshaping)
    gst_base_transform_set_prefer_passthrough(&element->parent, FALSE);
  // Otherwise the base class would clear the GAP flag.
  gst_base_transform_set_gap_aware(&element->parent, TRUE);
  gst_pad_set_activatemode_function(element->parent.srcpad, activate_source_pad);
  guard_activation(element->parent.sinkpad);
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
  if (std::ranges::count(description.properties({}), "video-direction", &Property::name) != 0) {
    const GInterfaceInfo nothing_more{};
    g_type_add_interface_static(type, GST_TYPE_VIDEO_DIRECTION, &nothing_more);
  }
  return gst_element_register(plugin, description.name, GST_RANK_NONE, type);
}

}  // namespace cudacam::gst
