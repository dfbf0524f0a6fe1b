// Declaring properties, and holding their values.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace cudacam::gst {

enum class Access {
  Live,      ///< Applies from the next frame; controllable if it is a number.
  Stopped,   ///< Changes only in the NULL and READY states.
  ReadOnly,  ///< The element computes it.
};

/// Every text must be a literal.
struct PropertyName {
  const char* name;
  const char* nick;
  const char* blurb;
  Access access = Access::Live;
};

GParamSpec* bool_property(const PropertyName& name, bool initial);
GParamSpec* int_property(const PropertyName& name, int initial, int least, int most);
GParamSpec* uint_property(const PropertyName& name, int initial, int least, int most);
GParamSpec* double_property(const PropertyName& name, double initial, double least, double most);
GParamSpec* string_property(const PropertyName& name, const char* initial = "");

/// `choices` must be static, and end with an empty entry.
GParamSpec* enum_property(const PropertyName& name, int initial, const char* type_name,
                          const GEnumValue* choices);

template <class Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* meaning) {
  return {static_cast<int>(value), meaning, nick};
}

/// The properties that this plugin, not a base class, gave to a class.
std::vector<GParamSpec*> own_properties(GObjectClass* object_class);

/// The values of an element's writable properties at one moment.
class PropertyValues {
 public:
  /// `T` is bool, int (also for unsigned properties), double, std::string or an enum.
  template <class T>
  T get(const std::string& name) const {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(get<int>(name));
    } else {
      return std::get<T>(values_.at(name));
    }
  }

 private:
  friend class PropertyStore;
  std::map<std::string, std::variant<bool, int, double, std::string>> values_;
};

/// Carries settings from the application's threads to the streaming thread.
class PropertyStore {
 public:
  /// Takes all the values or, by throwing `Error`, none.
  using Consumer = std::function<void(const PropertyValues&)>;

  explicit PropertyStore(std::span<GParamSpec* const> specs);

  void set(const GParamSpec* spec, const GValue* value);
  void get(const GParamSpec* spec, GValue* value) const;
  PropertyValues snapshot() const;

  /// The values that a consumer last took. For the streaming thread only, like the two below.
  const PropertyValues& applied() const { return applied_; }
  /// Hands every value to `consumer`, and lets its refusal through.
  void apply_all(const Consumer& consumer);
  /// Hands over what has changed, if anything has. A change that `consumer` refuses is undone
  /// and goes to `refused`; the others still apply.
  void apply_changes(const Consumer& consumer,
                     const std::function<void(const std::exception&)>& refused);

 private:
  std::optional<PropertyValues> take_changes();

  mutable std::mutex mutex_;
  PropertyValues wanted_;
  bool changed_ = false;
  PropertyValues applied_;
};

}  // namespace cudacam::gst
