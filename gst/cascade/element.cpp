#include "gst/elements.h"

namespace cudacam::gst {

bool register_cascade(GstPlugin* /*plugin*/) { return true; }

}  // namespace cudacam::gst
