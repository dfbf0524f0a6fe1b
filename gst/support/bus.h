// What elements post on the bus, and the one place where failures become messages.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

#include "core/error.h"
#include "gst/support/handles.h"

namespace cudacam::gst {

/// The domain and code come from the `ErrorKind` of an `Error`.
void post_error(GstElement* element, const std::exception& error) noexcept;
void post_warning(GstElement* element, const std::exception& error) noexcept;
void post_report(GstElement* element, OwnedStructure content);

/// A warning that is posted only the first time.
struct OneWarning {
  void post(GstElement* element, const Error::Origin& origin, const auto&... pieces) {
    if (!std::exchange(is_posted, true)) post_warning(element, Error(origin, pieces...));
  }

  bool is_posted = false;
};

/// Posts the failure that ends an element's stream, and none of those that follow from it.
/// Any thread may use it, even once the element is gone. None learns of the failure before the bus
/// has, so that GStreamer's own error cannot overtake the cause.
class FirstError {
 public:
  explicit FirstError(GstElement* element) { g_weak_ref_init(&element_, element); }
  ~FirstError() { g_weak_ref_clear(&element_); }
  FirstError(const FirstError&) = delete;
  FirstError& operator=(const FirstError&) = delete;

  void post(const std::exception& error) noexcept;
  bool has_happened() const;
  void forget() { has_happened_ = false; }

 private:
  GWeakRef element_{};
  std::atomic<bool> has_happened_ = false;
  mutable std::recursive_mutex posting_;  ///< A sync handler may call back into the element.
};

/// Bounds the messages that can come with every frame, since a bus keeps them until they are read.
class UnreadMessages {
 public:
  static constexpr int kMost = 10'000;

  /// Whether the message may be posted. If so, it counts until it is freed.
  bool admit(GstElement* element, GstMessage* message);

 private:
  /// Each message holds a share of one.
  using Count = std::shared_ptr<const void>;

  // Apart, so that a flood of reports hides no warning.
  Count reports_ = std::make_shared<bool>();
  Count warnings_ = std::make_shared<bool>();
  std::atomic<bool> has_warned_ = false;
};

/// Runs the body of a C callback. An exception becomes a message, and the result that means
/// failure.
template <auto kPost = post_error, class Body, class Result = std::invoke_result_t<Body>>
Result guarded(void* element, const Body& body) noexcept try {
  return body();
} catch (const std::exception& error) {
  kPost(GST_ELEMENT_CAST(element), error);
  if constexpr (std::is_same_v<Result, GstFlowReturn>) return GST_FLOW_ERROR;
  return Result();
}

/// `kCallback`, whose first argument is the element, as a `guarded` function.
template <auto kCallback, auto kPost = post_error>
inline constexpr decltype(kCallback) kGuarded = [](auto* element, auto... arguments) {
  return guarded<kPost>(element, [&] { return kCallback(element, arguments...); });
};

}  // namespace cudacam::gst
