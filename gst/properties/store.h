#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "core/error.h"
#include "gst/properties/table.h"

namespace cudacam::gst {

/// Holds an element's properties, and carries them from the application's threads to the
/// streaming thread. It posts the warnings about them.
class PropertyStore {
 public:
  /// Takes all the values or, by throwing `Error`, none.
  using Consumer = std::function<void(const PropertyValues&)>;

  PropertyStore(GstElement* element, PropertyTable table);
  static PropertyStore& of(void* element);
  const Properties& defaults() const { return defaults_; }

  // For GObject, from any thread.
  void set(std::string_view name, Value value);
  Value get(std::string_view name) const;
  /// Ends a change, such as one `g_object_set` or a preset. Frames see none of it before this.
  void commit();

  /// From any thread: sets the read-only properties from their struct.
  template <class Readouts>
  void publish(Readouts readouts) {
    const Properties rows = readouts.properties();
    const std::scoped_lock lock(mutex_);
    for (const Property& row : rows) published_.at(row.name()) = row.value;
  }

  /// From any thread: what frames get, or would get if the element started now.
  PropertyValues current() const;

  // For the thread that starts, streams or stops.
  /// Reads the files afresh, hands every value to `consumer`, and lets its refusal through.
  void start(const Consumer& consumer);
  void stop();
  const PropertyValues& applied() const { return applied_; }
  /// Hands over what has changed, if anything has. A change that `consumer` refuses is undone
  /// with a warning; the others still apply.
  void apply_changes(const Consumer& consumer);
  /// Warns of those rows that are void and not at their default. `warned` has the names of those
  /// that were so the last time, which get no second warning.
  void warn_of_void(const Properties& rows, std::set<std::string_view>& warned) const;

 private:
  const Property& row_of(std::string_view name) const;
  void read_files();
  std::optional<Error> offer(const PropertyValues& values, const Consumer& consumer);
  void undo(std::string_view name, const Value& refused, const Error& refusal);

  GstElement* element_;
  PropertyTable table_;
  Properties defaults_ = table_({});

  mutable std::mutex mutex_;
  PropertyValues wanted_;
  std::map<std::string_view, Value> published_;
  std::optional<PropertyValues> committed_;
  PropertyValues applied_;
  bool is_started_ = false;
  bool has_uncommitted_ = false;

  std::set<std::string_view> void_names_;  ///< that have had their warning
};

}  // namespace cudacam::gst
