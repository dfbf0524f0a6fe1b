#include "gst/properties/object.h"

#include "gst/support/bus.h"

namespace cudacam::gst {
namespace {

GParamFlags flags_of(const Property& row) {
  int flags = G_PARAM_STATIC_STRINGS | G_PARAM_READABLE;
  if (row.info.access == Access::Stopped) flags |= G_PARAM_WRITABLE | GST_PARAM_MUTABLE_READY;
  if (row.info.access == Access::Live) flags |= G_PARAM_WRITABLE | GST_PARAM_MUTABLE_PLAYING;
  const bool is_number = row.least < row.most;
  if (row.info.access == Access::Live && is_number) flags |= GST_PARAM_CONTROLLABLE;
  return static_cast<GParamFlags>(flags);
}

const char* text_of(const Value& value) {
  const auto* file = std::get_if<NamedFile>(&value);
  return (file ? file->path : std::get<std::string>(value)).c_str();
}

GParamSpec* spec_of(const Property& row) {
  const auto make = [&](auto constructor, auto... details) {
    return constructor(row.info.name, row.info.nick, row.info.blurb, details..., flags_of(row));
  };
  using std::get;
  switch (G_TYPE_FUNDAMENTAL(row.type)) {
    case G_TYPE_BOOLEAN: return make(g_param_spec_boolean, get<bool>(row.value));
    case G_TYPE_INT: return make(g_param_spec_int, row.least, row.most, get<int>(row.value));
    case G_TYPE_UINT: return make(g_param_spec_uint, row.least, row.most, get<int>(row.value));
    case G_TYPE_ENUM: return make(g_param_spec_enum, row.type, get<int>(row.value));
    case G_TYPE_STRING: return make(g_param_spec_string, text_of(row.value));
    case G_TYPE_DOUBLE:
      return make(g_param_spec_double, row.least, row.most, get<double>(row.value));
    default:
      const auto [numerator, denominator] = get<Fraction>(row.value);
      return make(gst_param_spec_fraction, 1, G_MAXINT, G_MAXINT, 1, numerator, denominator);
  }
}

Value value_of(const GValue* given) {
  switch (G_TYPE_FUNDAMENTAL(G_VALUE_TYPE(given))) {
    case G_TYPE_BOOLEAN: return g_value_get_boolean(given) != FALSE;
    case G_TYPE_INT: return g_value_get_int(given);
    case G_TYPE_UINT: return static_cast<int>(g_value_get_uint(given));
    case G_TYPE_ENUM: return g_value_get_enum(given);
    case G_TYPE_DOUBLE: return g_value_get_double(given);
    case G_TYPE_STRING:
      return std::string(g_value_get_string(given) ? g_value_get_string(given) : "");
    default:
      return Fraction{gst_value_get_fraction_numerator(given),
                      gst_value_get_fraction_denominator(given)};
  }
}

void set_property(GObject* object, guint /*id*/, const GValue* value, GParamSpec* spec) {
  PropertyStore::of(object).set(spec->name, value_of(value));
}

void get_property(GObject* object, guint /*id*/, GValue* result, GParamSpec* spec) {
  const Value value = PropertyStore::of(object).get(spec->name);
  switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
    case G_TYPE_BOOLEAN: return g_value_set_boolean(result, std::get<bool>(value));
    case G_TYPE_INT: return g_value_set_int(result, std::get<int>(value));
    case G_TYPE_UINT: return g_value_set_uint(result, std::get<int>(value));
    case G_TYPE_ENUM: return g_value_set_enum(result, std::get<int>(value));
    case G_TYPE_DOUBLE: return g_value_set_double(result, std::get<double>(value));
    case G_TYPE_STRING: return g_value_set_string(result, text_of(value));
    default:
      const auto [numerator, denominator] = std::get<Fraction>(value);
      gst_value_set_fraction(result, numerator, denominator);
  }
}

/// GObject calls this once for all that one `g_object_set` has changed.
void end_change(GObject* object, guint count, GParamSpec** specs) {
  PropertyStore::of(object).commit();
  G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT))
      ->dispatch_properties_changed(object, count, specs);
}

}  // namespace

void install_properties(GObjectClass* object_class, const PropertyTable& table) {
  object_class->set_property = kGuarded<set_property>;
  object_class->get_property = kGuarded<get_property>;
  object_class->dispatch_properties_changed = kGuarded<end_change>;
  guint id = 0;
  for (const Property& row : table({})) {
    g_object_class_install_property(object_class, ++id, spec_of(row));
  }
}

}  // namespace cudacam::gst
