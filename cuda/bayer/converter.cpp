#include "cuda/bayer/kernels.h"
#include "cuda/realign.h"

namespace cudacam::cuda::bayer {
namespace {

/// A table on the device, which is uploaded again only when its source is another.
class DeviceTable {
 public:
  explicit DeviceTable(Stream& stream) : stream_(stream) {}

  /// Null if there is nothing to copy. What `source` points to must not change.
  template <class T>
  const T* copy_of(const T* source, size_t count) {
    if (!source || count == 0) return nullptr;
    T* copy = memory_.reserve<T>(count);
    if (source != source_) {
      stream_.copy_bytes(copy, source, count * sizeof(T), "upload a table");
      source_ = source;
    }
    return copy;
  }

  /// For when the source is freed, and its address may come to be another's.
  void forget() { source_ = nullptr; }

 private:
  Stream& stream_;
  Scratch memory_{stream_.device(), MemoryKind::Device};
  const void* source_ = nullptr;
};

/// Whether a `PackedReader` will do: whole quads of up to six bytes, for the kernels that have one.
bool reads_in_place(const RawFrame& frame) {
  const auto& [view, left] = frame.mosaic;
  return view.info.bayer.bits <= 12 && left == 0 && view.info.width % 4 == 0 &&
         view.planes[0].aligned_to(Mosaic::kAlignment) && !frame.has_raw_stage &&
         frame.plan.method != DemosaicMethod::Adaptive;
}

bool takes_any_alignment(const BayerPlan& plan) {
  return plan.exact && plan.output.family == OutputFamily::Packed32;
}

/// Null if the codes must be worked out.
const CurveTable* codes_for(const RawFrame& frame, const ColorPlan& plan) {
  if (!plan.curve.active || plan.has_deep_codes || plan.contrast != 1) return nullptr;
  return plan.tone_curve ? frame.tables->tone_codes() : &curve_table(frame.transfer);
}

class CudaRawConverter final : public RawConverter {
 public:
  explicit CudaRawConverter(Stream& stream) : RawConverter(stream), stream_(stream) {}

 private:
  void measure(const RawFrame& frame) override {
    conversion_ = {readable_mosaic(frame), frame.plan};
    if (frame.working && frame.working != cleared_) {
      stream_.clear_bytes(frame.working, sizeof(WorkingMemory), "clear the statistics");
      cleared_ = frame.working;
    }
    if (frame.has_raw_stage) {
      add_raw_stage(frame);
      if (frame.raw.infers_depth()) gather_code_bits(stream_, raw_stage(frame));
      if (frame.raw.needs_blocks()) measure_blocks(stream_, raw_stage(frame));
    } else if (frame.balances) {
      conversion_.balance = &frame.working->measurements.controls.balance;
    }
    conversion_.curve = curve_.copy_of(codes_for(frame, conversion_.plan.color), 1);
  }

  void follow_scene(const RawFrame& frame) override {
    if (!frame.has_raw_stage) return gather_sums(stream_, conversion_, frame);
    analyze(stream_, frame, tuning_on_device_);
    if (frame.raw.cleans()) clean(stream_, raw_stage(frame));
    prepare(stream_, raw_stage(frame));
  }

  void demosaic(const RawFrame& frame) override {
    if (frame.gathers_statistics && !frame.balances) gather_sums(stream_, conversion_, frame);
    if (frame.plan.output.is_aligned || takes_any_alignment(frame.plan))
      return write_picture(frame);
    // Storing bytes one by one would take several times as long as a copy does.
    const ImageView aligned = aligned_picture_.reserve_image(frame.picture.info);
    conversion_.plan.output = plan_output(aligned, frame.plan.writes_blue_first());
    write_picture(frame);
    realign(stream_, aligned, frame.picture);
  }

  void write_picture(const RawFrame& frame) {
    if (frame.plan.method == DemosaicMethod::Adaptive) {
      demosaic_adaptive(stream_, conversion_);
    } else if (frame.plan.exact) {
      demosaic_exact(stream_, conversion_);
    } else {
      demosaic_color(stream_, conversion_);
    }
  }

  /// Rare input takes a pass of its own, and so costs the kernels nothing.
  Mosaic readable_mosaic(const RawFrame& frame) {
    const SensorImage& input = frame.mosaic;
    ImageView view = input.view;
    if (view.info.bayer.packed() && !reads_in_place(frame)) {
      ImageView packed = view;
      packed.info.width += input.left;
      ImageInfo words = packed.info;
      words.height = frame.most_rows;
      view.info.bayer.packing = words.bayer.packing = BayerPacking::Little;
      view.planes[0] = unpacked_.reserve(words).planes[0];
      unpack(stream_, packed, view.planes[0]);
      view.planes[0].data += sizeof(uint16_t) * input.left;
    }
    if (!view.planes[0].aligned_to(Mosaic::kAlignment) ||
        round_up(view.info.row_bytes(0), Mosaic::kAlignment) < Mosaic::kLeastRowBytes) {
      const ImageView aligned = realigned_.reserve(view.info);
      realign(stream_, view, aligned);
      view = aligned;
    }
    return {view.planes[0], view.info.width, view.info.height, view.info.bayer.packing};
  }

  void add_raw_stage(const RawFrame& frame) {
    if (std::exchange(tables_, frame.tables) != frame.tables) {
      for (DeviceTable* table : {&curve_, &tone_curve_, &decompanded_, &tuning_}) table->forget();
    }
    const auto copy = [](DeviceTable& table, const std::vector<float>& values) {
      return table.copy_of(values.data(), values.size());
    };
    conversion_.plan.color.tone_curve = copy(tone_curve_, tables_->tone_curve());
    conversion_.decompanded = copy(decompanded_, tables_->decompanded());
    conversion_.controls = &frame.working->measurements.controls;
    conversion_.prepared = frame.prepared;
    tuning_on_device_ = tuning_.copy_of(tables_->tuning(), 1);
  }

  RawStage raw_stage(const RawFrame& frame) const {
    return {conversion_.mosaic, frame.plan.levels, conversion_.decompanded,
            frame.raw,          frame.working,     frame.previous,
            frame.next,         frame.prepared};
  }

  Stream& stream_;
  ScratchFrame unpacked_{stream_};
  ScratchFrame realigned_{stream_};
  Scratch aligned_picture_{stream_.device(), MemoryKind::Device};
  DeviceTable curve_{stream_};
  DeviceTable tone_curve_{stream_};
  DeviceTable decompanded_{stream_};
  DeviceTable tuning_{stream_};
  std::shared_ptr<const RawTables> tables_;
  const WorkingMemory* cleared_ = nullptr;
  // Of the frame that is being enqueued.
  Conversion conversion_{};
  const Tuning* tuning_on_device_ = nullptr;
};

}  // namespace
}  // namespace cudacam::cuda::bayer

std::unique_ptr<cudacam::RawConverter> cudacam::RawConverter::for_cuda(Queue& queue) {
  return std::make_unique<cuda::bayer::CudaRawConverter>(static_cast<cuda::Stream&>(queue));
}
