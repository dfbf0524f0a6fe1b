#include "gst/elements.h"

namespace cudacam::gst {

bool register_convolve(GstPlugin* /*plugin*/) { return true; }

}  // namespace cudacam::gst
