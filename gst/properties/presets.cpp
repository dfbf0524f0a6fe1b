// GstPreset's own methods spoil text with spaces, set one property at a time, and write back a file
// as they first read it, which loses edits. These keep its file format, and read it afresh.
#include <algorithm>
#include <list>
#include <mutex>
#include <set>

#include "gst/properties/object.h"
#include "gst/properties/preset_file.h"
#include "gst/support/bus.h"

namespace cudacam::gst {
namespace {

/// Of a preset's metadata. Format 1 also repeats each text under it, escaped as in a URI.
constexpr std::string_view kMetaPrefix = "_meta/";

GParamSpec* spec_of(GstPreset* element, const std::string& name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
}

std::vector<std::string> saved_names(GstPreset* element) {
  std::vector<std::string> names;
  if (spec_of(element, "qos")) names.emplace_back("qos");
  for (const Property& row : PropertyStore::of(element).defaults()) {
    if (row.info.access != Access::ReadOnly && row.info.is_in_presets)
      names.emplace_back(row.name());
  }
  return names;
}

gchar** to_strv(const auto& texts) {
  auto** list = g_new0(gchar*, texts.size() + 1);
  std::ranges::transform(texts, list,
                         [](const std::string& text) { return g_strdup(text.c_str()); });
  return list;
}

std::optional<PresetFile> file_with(GstPreset* element, const char* name) {
  for (const auto& path : PresetFile::paths_for(G_OBJECT_TYPE_NAME(element))) {
    if (PresetFile file(path); file.has(name)) return file;
  }
  return std::nullopt;
}

/// `change` gets the user's file, and returns whether to write it back.
bool change_file(GstPreset* element, const std::function<bool(PresetFile&)>& change) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  PresetFile file(PresetFile::paths_for(G_OBJECT_TYPE_NAME(element)).front());
  if (!change(file)) return false;
  file.save();
  return true;
}

bool copy_preset(GstPreset* element, const char* name, PresetFile& to, const char* new_name) {
  const std::optional<PresetFile> from = file_with(element, name);
  if (!from) return false;
  to.remove(new_name);
  for (const std::string& key : from->keys_of(name))
    to.set(new_name, key, from->get(name, key).c_str());
  return true;
}

void read_text(GstPreset* element, const PresetFile& file, const char* name, const std::string& key,
               GValue* value) {
  const std::string line = file.get(name, key);
  const bool is_quoted = line.size() >= 2 && line.front() == '"' && line.back() == '"';
  g_value_take_string(value, is_quoted ? g_strcompress(line.substr(1, line.size() - 2).c_str())
                                       : g_strdup(line.c_str()));
  // Of two lines, a plain one that GStreamer cannot have written is the edited one.
  const std::string repeated = file.get(name, concat(kMetaPrefix, key));
  if (repeated.empty() || line != OwnedText(gst_value_serialize(value)).get()) return;
  const OwnedText text(g_uri_unescape_string(repeated.c_str(), nullptr));
  if (!text)
    throw Error(ErrorKind::Setting, file.path().string(), ": ", kMetaPrefix, key,
                " has a % that is no escape");
  if (g_str_equal(text.get(), g_value_get_string(value))) return;
  g_value_set_string(value, text.get());
  post_warning(GST_ELEMENT(element),
               Error(ErrorKind::Setting, file.path().string(), ": the preset '", name,
                     "' has another ", key, " on its ", kMetaPrefix, key,
                     " line, which counts. Delete that line to use the plain one"));
}

gboolean load(GstPreset* element, const gchar* name) {
  const std::optional<PresetFile> file = file_with(element, name);
  if (!file) return FALSE;
  const std::vector<std::string> known = saved_names(element);
  std::list<std::pair<const char*, OwnedValue>> values;
  for (const std::string& key : file->keys_of(name)) {
    if (key.starts_with(kMetaPrefix)) continue;
    if (std::ranges::count(known, key) == 0) {
      post_warning(GST_ELEMENT(element), Error(ErrorKind::Setting, "The preset '", name, "' has ",
                                               key, ", which is no setting of a preset"));
      continue;
    }
    GParamSpec* spec = spec_of(element, key);
    GValue* value = values.emplace_back(spec->name, spec->value_type).second.get();
    if (spec->value_type == G_TYPE_STRING) {
      read_text(element, *file, name, key, value);
    } else if (const std::string line = file->get(name, key);
               line.empty() || !gst_value_deserialize(value, line.c_str()) ||
               g_param_value_validate(spec, value)) {
      throw Error(ErrorKind::Setting, "Cannot load the preset '", name, "' from ",
                  file->path().string(), ": '", line, "' is no value for ", key);
    }
  }
  g_object_freeze_notify(G_OBJECT(element));
  for (auto& [key, value] : values) g_object_set_property(G_OBJECT(element), key, value.get());
  g_object_thaw_notify(G_OBJECT(element));
  return TRUE;
}

gboolean save(GstPreset* element, const gchar* name) {
  return change_file(element, [&](PresetFile& file) {
    for (const std::string& key : saved_names(element)) {
      OwnedValue value(spec_of(element, key)->value_type);
      g_object_get_property(G_OBJECT(element), key.c_str(), value.get());
      file.set(name, key, OwnedText(gst_value_serialize(value.get())).get());
      file.set(name, concat(kMetaPrefix, key), nullptr);
    }
    return true;
  });
}

gboolean rename(GstPreset* element, const gchar* name, const gchar* new_name) {
  return change_file(element, [&](PresetFile& file) {
    if (!copy_preset(element, name, file, new_name)) return false;
    if (!g_str_equal(name, new_name)) file.remove(name);
    return true;
  });
}

gboolean remove(GstPreset* element, const gchar* name) {
  return change_file(element, [&](PresetFile& file) {
    const bool has_it = file.has(name);
    file.remove(name);
    return has_it;
  });
}

gboolean set_meta(GstPreset* element, const gchar* name, const gchar* tag, const gchar* text) {
  return change_file(element, [&](PresetFile& file) {
    // Otherwise the one line would hide a preset that the application ships.
    if (!file.has(name)) copy_preset(element, name, file, name);
    file.set(name, concat(kMetaPrefix, tag), text && *text ? text : nullptr);
    return true;
  });
}

gboolean get_meta(GstPreset* element, const gchar* name, const gchar* tag, gchar** result) {
  *result = nullptr;
  const std::optional<PresetFile> file = file_with(element, name);
  const std::string text = file ? file->get(name, concat(kMetaPrefix, tag)) : "";
  if (!text.empty()) *result = g_strdup(text.c_str());
  return TRUE;
}

gchar** preset_names(GstPreset* element) {
  std::set<std::string> names;
  for (const auto& path : PresetFile::paths_for(G_OBJECT_TYPE_NAME(element))) {
    std::ranges::copy(PresetFile(path).presets(), std::inserter(names, names.end()));
  }
  return to_strv(names);
}

gchar** property_names(GstPreset* element) { return to_strv(saved_names(element)); }

}  // namespace

/// A preset's failure is a warning, since the element works on without it.
void add_preset_interface(GType type) {
  const auto init = [](gpointer table, gpointer) {
    auto* interface = static_cast<GstPresetInterface*>(table);
    interface->get_preset_names = kGuarded<preset_names, post_warning>;
    interface->get_property_names = kGuarded<property_names, post_warning>;
    interface->load_preset = kGuarded<load, post_warning>;
    interface->save_preset = kGuarded<save, post_warning>;
    interface->rename_preset = kGuarded<rename, post_warning>;
    interface->delete_preset = kGuarded<remove, post_warning>;
    interface->set_meta = kGuarded<set_meta, post_warning>;
    interface->get_meta = kGuarded<get_meta, post_warning>;
  };
  const GInterfaceInfo info{init, nullptr, nullptr};
  g_type_add_interface_static(type, GST_TYPE_PRESET, &info);
}

}  // namespace cudacam::gst
