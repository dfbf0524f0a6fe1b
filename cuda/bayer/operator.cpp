#include "core/bayer/operator.h"

#include <algorithm>

#include "core/scratch.h"
#include "cuda/bayer/kernels.h"

namespace cudacam::cuda {
namespace {

struct Measurements {
  MosaicSums sums;
  Balance balance;
};

class CudaBayer final : public BayerOperator {
 public:
  explicit CudaBayer(Stream& stream)
      : stream_(stream),
        unpacked_(stream.device(), MemoryKind::Device),
        measured_(stream.device(), MemoryKind::Device),
        reported_(stream.device(), MemoryKind::Host),
        balance_updated_(create_event(stream.context())) {}

  void enqueue(const ImageView& input, const ImageView& picture, const BayerSettings& settings,
               const BalanceHistory& history) override {
    const ContextScope scope(stream_.context());
    const BayerPlan plan = plan_bayer(input.info.bayer, picture, settings);
    last_frame_ = {input.info, settings, plan.blue_first};
    bayer::Conversion conversion{
        readable_mosaic(input), plan, nullptr,
        std::ranges::all_of(plan.output.planes, [](Plane plane) { return plane.aligned_to(16); })};

    const bool measures = settings.auto_white_balance || settings.gather_statistics;
    if (measures) {
      on_device_ = measured_.reserve<Measurements>(1);
      on_host_ = reported_.reserve<Measurements>(1);
      check(cudaMemsetAsync(&on_device_->sums, 0, sizeof(MosaicSums), stream_.handle()),
            "clear the statistics");
      bayer::gather_sums(stream_, conversion.mosaic, plan, &on_device_->sums);
    }
    if (settings.auto_white_balance) {
      update_balance(plan_balance_step(input.info, plan, history), history);
      conversion.balance = &on_device_->balance;
    }

    if (plan.method == DemosaicMethod::Adaptive) {
      bayer::demosaic_adaptive(stream_, conversion);
    } else if (plan.exact) {
      bayer::demosaic_exact(stream_, conversion);
    } else {
      bayer::demosaic_color(stream_, conversion);
    }

    if (measures) {
      check(cudaMemcpyAsync(on_host_, on_device_,
                            settings.auto_white_balance ? sizeof(Measurements) : sizeof(MosaicSums),
                            cudaMemcpyDeviceToHost, stream_.handle()),
            "download the statistics");
    }
  }

  BayerReport report() const override {
    return on_host_ ? last_frame_.report(&on_host_->sums, &on_host_->balance)
                    : last_frame_.report(nullptr, nullptr);
  }

 private:
  /// Packed and unaligned input takes a pass of its own, and so costs the kernels nothing.
  bayer::Mosaic readable_mosaic(const ImageView& input) {
    ImageView view = input;
    if (input.info.bayer.packed()) {
      view.info.bayer.packing = BayerPacking::Little;
      view = unpacked_.reserve_image(view.info);
      bayer::unpack(stream_, input, view.planes[0]);
    } else if (!input.planes[0].aligned_to(bayer::Mosaic::kAlignment)) {
      view = unpacked_.reserve_image(view.info);
      stream_.copy(input, view);
    }
    return {view.planes[0], view.info.width, view.info.height, view.info.bayer.packing};
  }

  /// The one step that waits for the frame before. It waits even when it starts afresh, because
  /// an earlier frame may yet have to read the balance that this one overwrites.
  void update_balance(const BalanceStep& step, const BalanceHistory& history) {
    const Balance* previous = nullptr;
    if (const auto* before = static_cast<const CudaBayer*>(history.previous)) {
      check(cudaStreamWaitEvent(stream_.handle(), before->balance_updated_.get()),
            "wait for the previous frame's white balance");
      if (history.elapsed_seconds) previous = &before->on_device_->balance;
    }
    bayer::update_balance(stream_, &on_device_->sums, step, previous, &on_device_->balance);
    check(cudaEventRecord(balance_updated_.get(), stream_.handle()), "mark the white balance");
  }

  Stream& stream_;
  Scratch unpacked_;
  Scratch measured_;
  Scratch reported_;
  Event balance_updated_;
  Measurements* on_device_ = nullptr;
  Measurements* on_host_ = nullptr;
  FrameRecord last_frame_;
};

}  // namespace

std::unique_ptr<BayerOperator> Stream::create_bayer() { return std::make_unique<CudaBayer>(*this); }

}  // namespace cudacam::cuda
