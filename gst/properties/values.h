// The values that properties hold.
#pragma once

#include <exception>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

namespace cudacam::gst {

struct Fraction {
  int numerator = 0;
  int denominator = 1;

  bool operator==(const Fraction&) const = default;
};

/// A path, and what came of reading it. The file is read at each start, and after that by the
/// thread that sets another path, so that no frame waits for a disk.
struct NamedFile {
  std::string path;
  std::shared_ptr<const void> content = nullptr;
  /// Kept for whoever asks for the content, since it matters only if the file is used.
  std::exception_ptr failure = nullptr;
  int reloads = 0;

  bool operator==(const NamedFile& other) const {
    return path == other.path && reloads == other.reloads;
  }
};

template <class Content>
struct File : NamedFile {
  std::shared_ptr<const Content> get() const {
    if (failure) std::rethrow_exception(failure);
    return std::static_pointer_cast<const Content>(content);
  }
};

/// An `int` also stands for an enum.
using Value = std::variant<bool, int, double, Fraction, std::string, NamedFile>;

/// The values of an element's properties at one moment.
struct PropertyValues {
  std::map<std::string_view, Value> by_name;

  /// Fills in a struct through its table; see table.h.
  template <class Settings>
  Settings as() const {
    Settings settings;
    if (by_name.empty()) return settings;
    for (const auto& property : settings.properties()) property.assign(by_name.at(property.name()));
    return settings;
  }
};

}  // namespace cudacam::gst
