#include "gst/support/bus.h"

#include <new>
#include <utility>

namespace cudacam::gst {
namespace {

std::pair<GQuark, int> domain_and_code(const std::exception& failure) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) {
    switch (error->kind()) {
      case ErrorKind::Setting: return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS};
      case ErrorKind::Read: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ};
      case ErrorKind::Write: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE};
      case ErrorKind::Format: return {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT};
      case ErrorKind::Memory: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT};
      case ErrorKind::Device: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED};
    }
  }
  if (dynamic_cast<const std::bad_alloc*>(&failure)) {
    return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT};
  }
  return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED};
}

void post(GstElement* element, GstMessageType type, const std::exception& error) {
  const auto [domain, code] = domain_and_code(error);
  const bool is_terse = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  const char* text = is_terse ? "Out of memory" : error.what();
  const auto* own = dynamic_cast<const Error*>(&error);
  const auto [file, function, line] = own ? own->origin().location : SourceLocation::here();
  // The text may quote a file name or a file's content, which need not be UTF-8.
  gst_element_message_full(element, type, domain, code, g_utf8_make_valid(text, -1), nullptr, file,
                           function, line);
}

}  // namespace

void post_error(GstElement* element, const std::exception& error) noexcept {
  post(element, GST_MESSAGE_ERROR, error);
}

void post_warning(GstElement* element, const std::exception& error) noexcept {
  post(element, GST_MESSAGE_WARNING, error);
}

void post_report(GstElement* element, OwnedStructure content) {
  gst_element_post_message(element,
                           gst_message_new_element(GST_OBJECT(element), content.release()));
}

void FirstError::post(const std::exception& error) noexcept {
  const ObjectRef<GstElement> element(static_cast<GstElement*>(g_weak_ref_get(&element_)));
  const std::scoped_lock lock(posting_);
  if (!has_happened_.exchange(true) && element) post_error(element.get(), error);
}

bool FirstError::has_happened() const {
  if (!has_happened_) return false;
  const std::scoped_lock await_post(posting_);
  return true;
}

bool UnreadMessages::admit(GstElement* element, GstMessage* message) {
  const GstMessageType type = GST_MESSAGE_TYPE(message);
  const bool is_warning = type == GST_MESSAGE_WARNING;
  if (!is_warning && type != GST_MESSAGE_ELEMENT && type != GST_MESSAGE_QOS &&
      type != GST_MESSAGE_LATENCY) {
    return true;
  }
  const Count& count = is_warning ? warnings_ : reports_;
  if (count.use_count() <= kMost) {
    gst_mini_object_set_qdata(GST_MINI_OBJECT(message),
                              g_quark_from_static_string("cudacam-unread"), new Count(count),
                              [](gpointer share) { delete static_cast<Count*>(share); });
    return true;
  }
  if (!is_warning && !has_warned_.exchange(true)) {
    post_warning(element, Error(ErrorKind::Memory, kMost,
                                " of this element's messages wait on the bus, so it posts no more "
                                "until they are read"));
  }
  return false;
}

}  // namespace cudacam::gst
