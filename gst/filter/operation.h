// What an element supplies. `AsyncFilter` does the rest.
#pragma once

#include <gst/base/gstbasetransform.h>

#include <any>
#include <memory>
#include <optional>

#include "core/backend.h"
#include "gst/caps/caps.h"
#include "gst/caps/reshaping.h"
#include "gst/properties/store.h"

namespace cudacam::gst {

/// What a job does with one frame's pixels.
enum class FrameUse {
  Ignore,   ///< Passes the frame on without looking at it.
  Read,     ///< Reads the frame and passes it on.
  Draw,     ///< Reads the frame, and draws on a copy once the results are known.
  Produce,  ///< Reads the frame and writes a new one.
};

struct FrameInfo {
  GstBuffer* buffer;
  /// The stream time since the frame before; none for the first after a reset.
  std::optional<double> elapsed_seconds;
  /// What a player does to the picture to show it, by the `image-orientation` tag.
  Direction shown;
};

/// A frame's pixels in device memory, or a band of them.
struct FrameViews {
  ImageView input;
  ImageView output;   ///< Only for `FrameUse::Produce`.
  int first_row = 0;  ///< of the band, in the frame
};

/// The rows from `begin` up to `end`.
struct Band {
  int begin = 0;
  int end = 0;
};

/// An operation's part in one frame in flight. It is used for frame after frame, and its steps
/// come in this order. After a flush or a failure the later ones are left out.
class Job {
 public:
  virtual ~Job() = default;

  /// On the streaming thread: says what is to be done with the frame.
  virtual FrameUse prepare(const FrameInfo& frame) = 0;
  /// For `Produce`: how far above and below a pixel its result depends on the input, as an even
  /// number of rows. With it, a frame that keeps its shape may be enqueued as overlapping bands.
  virtual std::optional<int> reach() const { return std::nullopt; }
  /// On the streaming thread, except for `Ignore`: enqueues the work, without waiting.
  virtual void enqueue(const FrameViews& views) = 0;
  /// On the output thread, for `Draw`, once the work is done: enqueues the drawing on a copy of the
  /// frame in device memory. It returns every row that it changes: the others do not wait for it.
  virtual Band draw(GstBuffer* /*output*/, const ImageView& /*frame*/) { return {}; }
  /// On the output thread, in frame order, once the work is done: attaches metas, posts messages.
  virtual void finish(GstBuffer* /*output*/) {}
};

/// What the caps and the element's `Reshaping` have settled.
struct Formats {
  StreamFormat input;
  StreamFormat output;
  Geometry geometry;
};

/// The part of an element that is its own, from its start to its stop. It owns what the frames of
/// a stream share, and reports failures by throwing.
class Operation {
 public:
  virtual ~Operation() = default;

  /// Checks the settings and adopts them for the frames to come; if it throws, the old ones must
  /// stay. It is called at the start, for new input caps and after each change, on the streaming
  /// thread and with earlier frames still in flight. `input` is missing while no caps are settled.
  virtual void configure(const PropertyValues& values,
                         const std::optional<StreamFormat>& input) = 0;
  /// Once the output's caps follow the settings, before the next frame. If the geometry is another
  /// than before, no frame is in flight.
  virtual void set_formats(const Formats& /*formats*/) {}
  /// A job may refer to the queue and the operation, which outlive it.
  virtual std::unique_ptr<Job> create_job(Queue& queue) = 0;
  /// Forgets earlier frames: for a flush, new input caps or a new stream. No frame is in flight.
  virtual void reset() {}
  /// From any thread. While the element flushes or stops, no job may wait for the outside world.
  virtual void set_flushing(bool /*is_flushing*/) {}
};

/// What an operation is given. All of it outlives the operation, which may keep a copy.
struct OperationContext {
  /// Jobs may read its `segment`, which does not change while a frame is in flight.
  GstBaseTransform* transform;
  Backend& backend;
  /// For `publish`.
  PropertyStore& properties;
  /// For what the element must remember from one start to the next.
  std::any& kept;

  GstElement* element() const { return GST_ELEMENT_CAST(transform); }
};

template <class Own>
std::unique_ptr<Operation> create_operation(const OperationContext& context) {
  return std::make_unique<Own>(context);
}

enum class ElementKind {
  /// Keeps the format.
  Effect,
  /// Makes progressive pictures in any of its source formats, whatever the input's encoding.
  Converter,
  /// May pass its input on. Its frames are marked as searched, for filters that use their regions.
  Detector,
};

/// Everything that registers an element.
struct ElementDescription {
  const char* name;       ///< Also that of its debug category.
  const char* type_name;  ///< of the GType
  const char* long_name;
  const char* classification;
  const char* summary;
  ElementKind kind = ElementKind::Effect;
  CapsRef (*sink_caps)();  ///< In system memory; device memory is added where it can be.
  CapsRef (*source_caps)();
  Properties (*properties)(const PropertyValues&);  ///< Beyond those that all elements have.
  std::unique_ptr<Operation> (*create)(const OperationContext& context);
  /// How the output's shape follows from the input's; without it they are the same.
  Reshaping (*reshaping)(const PropertyValues& values) = nullptr;
  /// For a converter: the curve that it applies unless downstream names another, or `UNKNOWN`.
  GstVideoTransferFunction (*transfer)(const PropertyValues&) =
      [](const PropertyValues& /*values*/) { return GST_VIDEO_TRANSFER_UNKNOWN; };
};

/// `description` must be static.
bool register_element(GstPlugin* plugin, const ElementDescription& description);

}  // namespace cudacam::gst
