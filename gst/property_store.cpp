#include "gst/property_store.h"

#include <utility>

#include "core/error.h"

namespace cudacam::gst {

void NamedFile::read() try {
  content_ = reader_(path_);
  failure_ = nullptr;
} catch (...) {
  failure_ = std::current_exception();
}

PropertyStore::PropertyStore(std::span<GParamSpec* const> specs) {
  for (GParamSpec* spec : specs) {
    if (spec->flags & G_PARAM_WRITABLE) set(spec, g_param_spec_get_default_value(spec));
  }
}

PropertyValues::Value PropertyStore::value_from(const GParamSpec* spec, const GValue* value) {
  switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
    case G_TYPE_BOOLEAN: return g_value_get_boolean(value) != FALSE;
    case G_TYPE_INT: return g_value_get_int(value);
    case G_TYPE_UINT: return static_cast<int>(g_value_get_uint(value));
    case G_TYPE_ENUM: return g_value_get_enum(value);
    case G_TYPE_DOUBLE: return g_value_get_double(value);
    default: break;
  }
  std::string text = g_value_get_string(value) ? g_value_get_string(value) : "";
  if (const FileReader reader = reader_of(spec)) return NamedFile(std::move(text), reader);
  return text;
}

void PropertyStore::set(const GParamSpec* spec, const GValue* value) {
  PropertyValues::Value given = value_from(spec, value);
  std::unique_lock lock(mutex_);
  if (auto* file = std::get_if<NamedFile>(&given); file && has_started_) {
    if (given == wanted_.values_.at(spec->name)) return;
    lock.unlock();
    file->read();
    lock.lock();
  }
  wanted_.values_[spec->name] = std::move(given);
  changed_ = true;
}

void PropertyStore::get(const GParamSpec* spec, GValue* value) const {
  const std::scoped_lock lock(mutex_);
  switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
    case G_TYPE_BOOLEAN: g_value_set_boolean(value, wanted_.get<bool>(spec->name)); break;
    case G_TYPE_INT: g_value_set_int(value, wanted_.get<int>(spec->name)); break;
    case G_TYPE_UINT: g_value_set_uint(value, wanted_.get<int>(spec->name)); break;
    case G_TYPE_ENUM: g_value_set_enum(value, wanted_.get<int>(spec->name)); break;
    case G_TYPE_DOUBLE: g_value_set_double(value, wanted_.get<double>(spec->name)); break;
    default:
      g_value_set_string(value, reader_of(spec) ? wanted_.get<NamedFile>(spec->name).path().c_str()
                                                : wanted_.get<std::string>(spec->name).c_str());
  }
}

PropertyValues PropertyStore::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return wanted_;
}

std::optional<PropertyValues> PropertyStore::take_changes() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(changed_, false) ? std::optional(wanted_) : std::nullopt;
}

void PropertyStore::read_files() {
  std::unique_lock lock(mutex_);
  has_started_ = true;
  for (auto& [name, value] : wanted_.values_) {
    if (!std::holds_alternative<NamedFile>(value)) continue;
    NamedFile file = std::get<NamedFile>(value);
    lock.unlock();
    file.read();
    lock.lock();
    // A file that was named meanwhile has been read by `set`.
    if (std::get<NamedFile>(value) == file) value = std::move(file);
  }
}

void PropertyStore::apply_all(const Consumer& consumer) {
  read_files();
  PropertyValues wanted = snapshot();
  consumer(wanted);
  applied_ = std::move(wanted);
}

void PropertyStore::apply_changes(const Consumer& consumer,
                                  const std::function<void(const std::exception&)>& refused) {
  const std::optional<PropertyValues> wanted = take_changes();
  if (!wanted || wanted->values_ == applied_.values_) return;

  const auto refusal_of = [&](const PropertyValues& candidate) -> std::optional<Error> {
    try {
      consumer(candidate);
    } catch (const Error& error) {
      return error;
    }
    applied_ = candidate;
    return std::nullopt;
  };
  // Together first: two changes may be right only as a pair.
  if (!refusal_of(*wanted)) return;

  // Then one by one, for as long as one that is taken may open the way for another.
  std::map<std::string, Error> refusals;
  for (bool took_one = true; std::exchange(took_one, false);) {
    refusals.clear();
    for (const auto& [name, value] : wanted->values_) {
      if (value == applied_.values_.at(name)) continue;
      PropertyValues candidate = applied_;
      candidate.values_[name] = value;
      if (const auto refusal = refusal_of(candidate)) {
        refusals.emplace(name, *refusal);
      } else {
        took_one = true;
      }
    }
  }
  for (const auto& [name, refusal] : refusals) {
    {
      const std::scoped_lock lock(mutex_);
      const bool set_again = wanted_.values_[name] != wanted->values_.at(name);
      if (!set_again) wanted_.values_[name] = applied_.values_.at(name);
    }
    refused(Error(refusal.kind(), refusal.what(), " (", name, " keeps its last good value)"));
  }
}

}  // namespace cudacam::gst
