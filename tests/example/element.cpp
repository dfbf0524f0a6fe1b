// cudatrails: halves grey frames, and lets moving things leave trails.
#include "core/frame_order.h"
#include "core/scratch.h"
#include "gst/filter/operation.h"
#include "tests/example/trails.h"

namespace cudacam::gst {
namespace {

struct Settings {
  double persistence = 0.5;

  Properties properties() {
    return {double_property({"persistence", "Persistence", "Share kept of the frame before"},
                            persistence, 0, 1)};
  }
};

struct TrailsOperation final : Operation {
  explicit TrailsOperation(const OperationContext& context)
      : history(context.backend, MemoryKind::Device) {}

  void configure(const PropertyValues& values,
                 const std::optional<StreamFormat>& /*input*/) override {
    settings = values.as<Settings>();
  }
  std::unique_ptr<Job> create_job(Queue& queue) override;
  void reset() override { has_history = false; }

  Settings settings;
  Scratch history;
  FrameOrder order;
  bool has_history = false;
};

struct TrailsJob final : Job {
  TrailsJob(TrailsOperation& operation, Queue& own) : owner(operation), queue(own) {}

  FrameUse prepare(const FrameInfo& /*frame*/) override { return FrameUse::Produce; }
  void enqueue(const FrameViews& views) override {
    auto* history = owner.history.reserve<float>(views.output.info.bytes());
    const float share = std::exchange(owner.has_history, true) ? owner.settings.persistence : 0;
    owner.order.in_turn(queue,
                        [&] { trails->enqueue({views.input, views.output, history, share}); });
  }

  TrailsOperation& owner;
  Queue& queue;
  std::unique_ptr<Trails> trails = create<Trails>(queue);
};

std::unique_ptr<Job> TrailsOperation::create_job(Queue& queue) {
  return std::make_unique<TrailsJob>(*this, queue);
}

CapsRef gray_caps() { return raw_caps(std::array{PixelFormat::GRAY8}); }

}  // namespace

bool register_trails(GstPlugin* plugin) {
  static constexpr ElementDescription kDescription{
      .name = "cudatrails",
      .type_name = "GstCudaTrails",
      .long_name = "CUDA trails",
      .classification = "Filter/Effect/Video",
      .summary = "Halves grey frames, and lets moving things leave trails",
      .sink_caps = gray_caps,
      .source_caps = gray_caps,
      .properties = table_of<Settings>,
      .create = create_operation<TrailsOperation>,
      .reshaping = [](const PropertyValues& /*values*/) { return Reshaping{.shrink = 2}; },
  };
  return register_element(plugin, kDescription);
}

}  // namespace cudacam::gst
