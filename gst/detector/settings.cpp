#include "gst/detector/settings.h"

#include <climits>

namespace cudacam::gst {
namespace {

constexpr GEnumValue kUpdates[] = {
    choice(Updates::EveryFrame, "every_frame", "For every frame"),
    choice(Updates::OnChange, "on_change", "When the first object appears or the last one goes"),
    choice(Updates::OnFace, "on_face", "For every frame that has an object"),
    choice(Updates::None, "none", "Never"),
    {},
};

constexpr GEnumValue kMasks[] = {
    choice(MaskMode::None, "none", "Hide nothing"),
    choice(MaskMode::Pixelate, "pixelate", "At most 8x8 blocks of flat colour"),
    choice(MaskMode::Blur, "blur", "The same blocks, blended into each other"),
    choice(MaskMode::Solid, "solid", "Black"),
    {},
};

}  // namespace

Properties DetectorSettings::properties() {
  const auto side = [](const PropertyInfo& info, int& field) {
    return int_property(info, field, 0, INT_MAX);
  };
  return {
      side({"min-size-width", "Minimum width", "Width of the smallest object, in pixels"},
           min_size.width),
      side({"min-size-height", "Minimum height", "Height of the smallest object, in pixels"},
           min_size.height),
      side({"max-size-width", "Maximum width",
            "Width of the largest object, in pixels (0 = no maximum size at all)"},
           max_size.width)
          .void_if(max_size.height == 0, "max-size-height=0"),
      side({"max-size-height", "Maximum height",
            "Height of the largest object, in pixels (0 = no maximum size at all)"},
           max_size.height)
          .void_if(max_size.width == 0, "max-size-width=0"),
      string_property({"label", "Label", "What the results call an object"}, label),
      string_property({"inside", "Inside", "Search only the buffer's regions with this label"},
                      inside),
      uint_property(
          {"interval", "Interval", "Search every Nth frame, and repeat the boxes between"},
          interval, 1, INT_MAX),
      uint_property({"hold", "Hold", "Frames for which a lost box is kept"}, hold, 0, INT_MAX),
      bool_property({"track", "Track", "Give each object a lasting id, and smooth its box"}, track),
      enum_property({"mask", "Mask", "How to make each object unrecognisable"}, mask,
                    enum_type("GstCudacamMask", kMasks)),
      double_property({"mask-margin", "Mask margin", "Added on each side, as a share of the box"},
                      mask_margin, 0, 10)
          .void_if(!masks(), "mask=none"),
      uint_property({"mask-hold", "Mask hold",
                     "Frames for which a lost object stays covered, and keeps its id"},
                    mask_hold, 0, INT_MAX)
          .void_if(!masks() && !track, "mask=none and track=false"),
      bool_property({"display", "Display", "Draw the boxes on the frames"}, display),
      enum_property({"updates", "Updates", "When a facedetect message is posted"}, updates,
                    enum_type("GstCudacamUpdates", kUpdates)),
      string_property(
          {"results-file", "Results file",
           "Path of a file that gets each frame's boxes as a line of JSON", Access::Stopped, false},
          results_file),
  };
}

}  // namespace cudacam::gst
