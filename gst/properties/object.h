// A property table as GObject sees it.
#pragma once

#include "gst/properties/store.h"

namespace cudacam::gst {

/// Gives a class the table's properties. Each instance must have a `PropertyStore` of that table.
void install_properties(GObjectClass* object_class, const PropertyTable& table);
/// Makes such a type a GstPreset.
void add_preset_interface(GType type);

}  // namespace cudacam::gst
