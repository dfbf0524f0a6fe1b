#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

#include "core/source_location.h"

namespace cudacam {

/// Joins the pieces of a message. Numbers are written the same way in every locale.
template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << pieces);
  return text.str();
}

/// Decides the domain and code of the bus message that an error becomes.
enum class ErrorKind {
  Setting,  ///< A property's value, or the content of a file that it names.
  Read,     ///< A file cannot be opened or read.
  Write,    ///< A file cannot be written.
  Format,   ///< The stream's caps or a buffer's layout.
  Memory,   ///< Host, pinned or device memory ran out.
  Device,   ///< The GPU is missing or failed.
};

/// The one exception that cudacam throws. Its text is for users: it names the thing and the cause.
class Error : public std::runtime_error {
 public:
  /// An `ErrorKind` converts to this where it is written, and so notes the place.
  struct Origin {
    Origin(ErrorKind of_kind, SourceLocation at = SourceLocation::here())
        : kind(of_kind), location(at) {}

    ErrorKind kind;
    SourceLocation location;
  };

  template <class... Pieces>
  explicit Error(const Origin& origin, const Pieces&... pieces)
      : std::runtime_error(concat(pieces...)), origin_(origin) {}

  ErrorKind kind() const { return origin_.kind; }
  /// For an error that only adds words to this one.
  const Origin& origin() const { return origin_; }

 private:
  Origin origin_;
};

}  // namespace cudacam
