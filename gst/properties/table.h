// Declaring properties. A struct of settings ties each of its fields to a name, once:
//
//   struct Settings {
//     double sigma = 1.2;
//     Properties properties() { return {double_property({"sigma", "Sigma", "..."}, sigma, 0, 42)};
//     }
//   };
//
// The GObject specs, the defaults, the presets and `PropertyValues::as<Settings>` all come from it.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <type_traits>
#include <vector>

#include "gst/properties/values.h"

namespace cudacam::gst {

enum class Access {
  Live,      ///< Applies from the next frame; controllable if it is a number.
  Stopped,   ///< Changes only in the NULL and READY states.
  ReadOnly,  ///< The element publishes it.
};

/// Every text must be a literal.
struct PropertyInfo {
  const char* name;
  const char* nick;
  const char* blurb;
  Access access = Access::Live;
  /// False for what belongs to a machine or a run, not to a look.
  bool is_in_presets = true;
};

/// A row of a table. It points at a field of the struct that made it.
struct Property {
  PropertyInfo info;
  GType type;
  Value value;  ///< of the field, when the row was made
  std::function<void(const Value&)> assign;
  double least = 0;
  double most = 0;
  std::function<std::shared_ptr<const void>(const std::string& path)> read_file = nullptr;
  const char* voided_by = nullptr;
  bool reloads = false;

  std::string_view name() const { return info.name; }

  /// For a file that users edit while they watch: setting the same path again reads it again.
  Property reloading() && {
    reloads = true;
    return std::move(*this);
  }

  /// If `applies` and the value is not the default, users get one warning that this property
  /// "has no effect with" `other`, such as "white-balance=auto". The first that applies counts.
  Property void_if(bool applies, const char* other) && {
    if (applies && !voided_by) voided_by = other;
    return std::move(*this);
  }
};

using Properties = std::vector<Property>;

Properties joined(std::initializer_list<Properties> lists);

/// `Stored` is the alternative of `Value` that holds the field.
template <class Stored, class Field>
Property property_of(const PropertyInfo& info, GType type, Field& field, double least = 0,
                     double most = 0) {
  const auto assign = [&field](const Value& value) {
    field = static_cast<Field>(std::get<Stored>(value));
  };
  return {info, type, static_cast<Stored>(field), assign, least, most};
}

inline Property bool_property(const PropertyInfo& info, bool& field) {
  return property_of<bool>(info, G_TYPE_BOOLEAN, field);
}

inline Property int_property(const PropertyInfo& info, int& field, int least, int most) {
  return property_of<int>(info, G_TYPE_INT, field, least, most);
}

inline Property uint_property(const PropertyInfo& info, int& field, int least, int most) {
  return property_of<int>(info, G_TYPE_UINT, field, least, most);
}

inline Property double_property(const PropertyInfo& info, double& field, double least,
                                double most) {
  return property_of<double>(info, G_TYPE_DOUBLE, field, least, most);
}

inline Property string_property(const PropertyInfo& info, std::string& field) {
  return property_of<std::string>(info, G_TYPE_STRING, field);
}

/// Any fraction above 0.
inline Property fraction_property(const PropertyInfo& info, Fraction& field) {
  return property_of<Fraction>(info, GST_TYPE_FRACTION, field);
}

/// `read(path)` gives a `std::shared_ptr<const Content>`, or throws `Error`. It is also called for
/// an empty path.
template <class Content, class Read>
Property file_property(const PropertyInfo& info, File<Content>& field, Read read) {
  Property property = property_of<NamedFile, NamedFile>(info, G_TYPE_STRING, field);
  property.read_file = [read](const std::string& path) -> std::shared_ptr<const Content> {
    return read(path);
  };
  return property;
}

template <class Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* meaning) {
  return {static_cast<int>(value), meaning, nick};
}

/// Registers it if need be. `choices` must be static, and end with an empty entry.
GType enum_type(const char* name, const GEnumValue* choices);

/// A `bool` will do for two choices.
template <class Enum>
  requires std::is_enum_v<Enum> || std::is_same_v<Enum, bool>
Property enum_property(const PropertyInfo& info, Enum& field, GType type) {
  return property_of<int>(info, type, field);
}

/// Gives the rows as they are with those values, or without any at their defaults. Their `assign`
/// must not be called, as the structs are gone.
using PropertyTable = std::function<Properties(const PropertyValues&)>;

template <class... Settings>
Properties table_of(const PropertyValues& values) {
  return joined({values.as<Settings>().properties()...});
}

}  // namespace cudacam::gst
