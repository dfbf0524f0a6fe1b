// GstPreset escapes a string twice when it saves and unescapes it once when it loads, which spoils
// any text with a space. So strings are also kept in the preset's metadata, which it leaves alone.
#include "gst/presets.h"

#include <algorithm>
#include <string_view>

#include "gst/bus.h"
#include "gst/handles.h"
#include "gst/properties.h"

namespace cudacam::gst {
namespace {

const GstPresetInterface& defaults() {
  return *static_cast<GstPresetInterface*>(g_type_default_interface_peek(GST_TYPE_PRESET));
}

std::vector<GParamSpec*> saved_properties(GstPreset* preset) {
  // These belong to a machine or a run, not to a look.
  constexpr std::string_view kLeftOut[] = {"backend", "cuda-device-id", "results-file"};
  std::vector<GParamSpec*> specs = own_properties(G_OBJECT_GET_CLASS(preset));
  std::erase_if(specs, [&](const GParamSpec* spec) {
    return !(spec->flags & G_PARAM_WRITABLE) || std::ranges::count(kLeftOut, spec->name) != 0;
  });
  return specs;
}

gchar** property_names(GstPreset* preset) {
  GStrvBuilder* names = g_strv_builder_new();
  for (const GParamSpec* spec : saved_properties(preset)) g_strv_builder_add(names, spec->name);
  gchar** list = g_strv_builder_end(names);
  g_strv_builder_unref(names);
  return list;
}

gboolean save(GstPreset* preset, const gchar* name) {
  bool saved = defaults().save_preset(preset, name);
  for (const GParamSpec* spec : saved_properties(preset)) {
    if (spec->value_type != G_TYPE_STRING) continue;
    gchar* raw = nullptr;
    g_object_get(preset, spec->name, &raw, nullptr);
    const OwnedText text(raw);
    const OwnedText escaped(g_uri_escape_string(text.get(), "/;,|", FALSE));
    saved = saved && gst_preset_set_meta(preset, name, spec->name, escaped.get());
  }
  return saved;
}

void mend_strings(GstPreset* preset, const gchar* name) {
  for (const GParamSpec* spec : saved_properties(preset)) {
    gchar* raw = nullptr;
    if (spec->value_type == G_TYPE_STRING) gst_preset_get_meta(preset, name, spec->name, &raw);
    if (const OwnedText escaped(raw); escaped) {
      g_object_set(preset, spec->name, OwnedText(g_uri_unescape_string(raw, nullptr)).get(),
                   nullptr);
    }
  }
}

/// Only those that differ, since a running element warns of some.
void copy_settings(GstPreset* from, GstPreset* to) {
  for (const GParamSpec* spec : saved_properties(from)) {
    GValue wanted = G_VALUE_INIT;
    GValue current = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(from), spec->name, &wanted);
    g_object_get_property(G_OBJECT(to), spec->name, &current);
    if (gst_value_compare(&wanted, &current) != GST_VALUE_EQUAL) {
      g_object_set_property(G_OBJECT(to), spec->name, &wanted);
    }
    g_value_unset(&wanted);
    g_value_unset(&current);
  }
}

/// Goes through a spare element, so that one that is playing never sees a spoilt string.
gboolean load(GstPreset* preset, const gchar* name) {
  const ObjectRef<GstPreset> spare(
      GST_PRESET(gst_object_ref_sink(g_object_new(G_OBJECT_TYPE(preset), nullptr))));
  copy_settings(preset, spare.get());
  if (!defaults().load_preset(spare.get(), name)) return FALSE;
  mend_strings(spare.get(), name);
  copy_settings(spare.get(), preset);
  return TRUE;
}

}  // namespace

void add_preset_interface(GType type) {
  const auto init = [](gpointer table, gpointer) {
    auto* interface = static_cast<GstPresetInterface*>(table);
    interface->get_property_names = kGuarded<property_names>;
    interface->save_preset = kGuarded<save>;
    interface->load_preset = kGuarded<load>;
  };
  const GInterfaceInfo info{init, nullptr, nullptr};
  g_type_add_interface_static(type, GST_TYPE_PRESET, &info);
}

}  // namespace cudacam::gst
