#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/geometry.h"
#include "gst/support/handles.h"

namespace cudacam::gst {

/// Follows the `image-orientation` tag of the events that pass a pad.
class Orientation {
 public:
  /// What is still to be done to the picture to show it. That may change with any frame.
  Direction shown() const;

  void follow(GstPad* sink, GstEvent* event);

 private:
  /// An element upstream that has a `video-direction`. It may have turned the picture and passed
  /// the tag on all the same: by hand, or on `auto` as the `videoflip` of GStreamer 1.22 does.
  struct Turner {
    ObjectRef<GstObject> element;
    bool has_sent_tag;  ///< Otherwise the tag may have been added to describe its turn.
  };

  struct Tag {
    Direction direction;
    std::vector<Turner> turners;  ///< the nearest first
  };

  static Tag trace(GstPad* sink, Direction direction);

  std::string stream_id_;
  std::optional<Tag> of_stream_;
  std::optional<Tag> of_file_;
};

/// The same tag event, but saying that the picture is upright if it says anything of that.
GstEvent* with_upright_tag(GstEvent* event);

}  // namespace cudacam::gst
