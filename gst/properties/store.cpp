#include "gst/properties/store.h"

#include <algorithm>
#include <utility>

#include "gst/support/bus.h"

namespace cudacam::gst {
namespace {

GQuark store_quark() { return g_quark_from_static_string("cudacam-properties"); }

NamedFile read(const Property& row, const NamedFile& file) try {
  return {file.path, row.read_file(file.path), nullptr, file.reloads};
} catch (...) {
  return {file.path, nullptr, std::current_exception(), file.reloads};
}

}  // namespace

PropertyStore::PropertyStore(GstElement* element, PropertyTable table)
    : element_(element), table_(std::move(table)) {
  for (const Property& row : defaults_) {
    wanted_.by_name[row.name()] = row.value;
    if (row.info.access == Access::ReadOnly) published_[row.name()] = row.value;
  }
  g_object_set_qdata(G_OBJECT(element), store_quark(), this);
}

PropertyStore& PropertyStore::of(void* element) {
  return *static_cast<PropertyStore*>(g_object_get_qdata(G_OBJECT(element), store_quark()));
}

const Property& PropertyStore::row_of(std::string_view name) const {
  return *std::ranges::find(defaults_, name, &Property::name);
}

void PropertyStore::set(std::string_view name, Value value) {
  const Property& row = row_of(name);
  if (row.read_file) value = NamedFile{std::get<std::string>(value)};
  std::unique_lock lock(mutex_);
  if (row.read_file) {
    auto& file = std::get<NamedFile>(value);
    const auto& before = std::get<NamedFile>(wanted_.by_name.at(name));
    file.reloads = before.reloads + (is_started_ && (row.reloads || file.path != before.path));
  }
  if (value == wanted_.by_name.at(name)) return;
  if (is_started_ && row.info.access == Access::Stopped) {
    lock.unlock();
    post_warning(element_,
                 Error(ErrorKind::Setting, name, " can change only in the NULL and READY states"));
    return;
  }
  if (is_started_ && row.read_file) {
    lock.unlock();
    value = read(row, std::get<NamedFile>(value));
    lock.lock();
  }
  wanted_.by_name.at(name) = std::move(value);
  has_uncommitted_ = true;
}

Value PropertyStore::get(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  return (published_.contains(name) ? published_ : wanted_.by_name).at(name);
}

void PropertyStore::commit() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(has_uncommitted_, false) && is_started_) committed_ = wanted_;
}

PropertyValues PropertyStore::current() const {
  const std::scoped_lock lock(mutex_);
  return is_started_ ? applied_ : wanted_;
}

void PropertyStore::start(const Consumer& consumer) {
  read_files();
  consumer(applied_);
  void_names_.clear();
  warn_of_void(table_(applied_), void_names_);
}

void PropertyStore::read_files() {
  std::unique_lock lock(mutex_);
  is_started_ = true;
  applied_ = wanted_;
  for (const Property& row : defaults_) {
    if (!row.read_file) continue;
    auto& wanted = std::get<NamedFile>(wanted_.by_name.at(row.name()));
    const NamedFile named = wanted;
    lock.unlock();
    NamedFile file = read(row, named);
    lock.lock();
    // A file that was named meanwhile has been read by `set`.
    if (wanted == file) wanted = std::move(file);
  }
  applied_ = wanted_;
  committed_.reset();
}

void PropertyStore::stop() {
  const std::scoped_lock lock(mutex_);
  is_started_ = false;
}

void PropertyStore::apply_changes(const Consumer& consumer) {
  std::unique_lock lock(mutex_);
  const std::optional<PropertyValues> wanted = std::exchange(committed_, std::nullopt);
  lock.unlock();
  if (!wanted || wanted->by_name == applied_.by_name) return;

  // Together first: two changes may be right only as a pair. Then one by one, for as long as one
  // that is taken may open the way for another.
  std::map<std::string_view, Error> refusals;
  for (bool goes_on = offer(*wanted, consumer).has_value(); std::exchange(goes_on, false);) {
    refusals.clear();
    for (const auto& [name, value] : wanted->by_name) {
      if (value == applied_.by_name.at(name)) continue;
      PropertyValues candidate = applied_;
      candidate.by_name.at(name) = value;
      if (const auto refusal = offer(candidate, consumer)) {
        refusals.emplace(name, *refusal);
      } else {
        goes_on = true;
      }
    }
  }
  for (const auto& [name, refusal] : refusals) undo(name, wanted->by_name.at(name), refusal);
  warn_of_void(table_(applied_), void_names_);
}

std::optional<Error> PropertyStore::offer(const PropertyValues& values,
                                          const Consumer& consumer) try {
  consumer(values);
  const std::scoped_lock lock(mutex_);
  applied_ = values;
  return std::nullopt;
} catch (const Error& refusal) {
  return refusal;
}

void PropertyStore::undo(std::string_view name, const Value& refused, const Error& refusal) {
  const auto restore = [&](PropertyValues& values) {
    const bool was_set_again = values.by_name.at(name) != refused;
    if (!was_set_again) values.by_name.at(name) = applied_.by_name.at(name);
  };
  {
    const std::scoped_lock lock(mutex_);
    restore(wanted_);
    if (committed_) restore(*committed_);
  }
  g_object_notify(G_OBJECT(element_), row_of(name).info.name);
  post_warning(element_,
               Error(refusal.origin(), refusal.what(), " (", name, " keeps its last good value)"));
}

void PropertyStore::warn_of_void(const Properties& rows, std::set<std::string_view>& warned) const {
  const std::set<std::string_view> before = std::exchange(warned, {});
  for (const Property& row : rows) {
    if (!row.voided_by || row.value == row_of(row.name()).value) continue;
    warned.insert(row.name());
    if (before.contains(row.name())) continue;
    post_warning(element_,
                 Error(ErrorKind::Setting, row.name(), " has no effect with ", row.voided_by));
  }
}

}  // namespace cudacam::gst
