#pragma once

#include <gst/gst.h>

namespace cudacam::gst {

/// Makes an element type a GstPreset.
void add_preset_interface(GType type);

}  // namespace cudacam::gst
