#include "gst/properties/table.h"

#include <algorithm>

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

const Property* PropertyTable::find(std::string_view name) const {
  const auto row = std::ranges::find(defaults, name, &Property::name);
  return row == defaults.end() ? nullptr : &*row;
}

PropertyTable join(const PropertyTable& first, const PropertyTable& second) {
  return {joined({first.defaults, second.defaults}), [=](const PropertyValues& values) {
            return joined({first.with(values), second.with(values)});
          }};
}

}  // namespace cudacam::gst
