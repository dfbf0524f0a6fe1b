// The one place where failures become bus messages.
#pragma once

#include <gst/gst.h>

#include <exception>

namespace cudacam::gst {

/// The domain and code come from the `ErrorKind` of an `Error`.
void post_error(GstElement* element, const std::exception& error) noexcept;
void post_warning(GstElement* element, const std::exception& error) noexcept;

/// Runs the body of a C callback. An exception becomes a bus error and the result `failure`.
template <class Result, class Body>
Result guarded(GstElement* element, Result failure, const Body& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    post_error(element, error);
    return failure;
  }
}

template <class Body>
void guarded(GstElement* element, const Body& body) noexcept {
  guarded(element, false, [&] {
    body();
    return true;
  });
}

}  // namespace cudacam::gst
