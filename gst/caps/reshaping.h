// Caps for elements that crop, turn or scale.
#pragma once

#include <optional>

#include "core/geometry.h"
#include "gst/support/handles.h"

namespace cudacam::gst {

/// What an element does to the shape of any frame.
struct Reshaping {
  /// The operation must refuse one that leaves nothing.
  Crop crop = {};
  Direction direction = Direction::Identity;
  /// Whether the `image-orientation` tag gives the direction. The tag then leaves as upright.
  bool obeys_tag = false;
  /// Divides the cropped and turned size, rounding up.
  int shrink = 1;
  /// Whether downstream may insist on any other size.
  bool scales = false;

  bool operator==(const Reshaping&) const = default;
};

/// The sizes that `caps` on one pad allow on the other, those that need no scaling first.
CapsRef reshape_caps(CapsRef caps, GstPadDirection from, const Reshaping& reshaping);

/// Keeps the candidates that need no scaling, if there are any.
CapsRef prefer_own_size(CapsRef candidates, GstCaps* input, const Reshaping& reshaping);

/// Fixes the size and the pixels' aspect ratio, so that the picture keeps its shape if it can.
void fixate_size(GstStructure* output, GstCaps* input, const Reshaping& reshaping);

}  // namespace cudacam::gst
