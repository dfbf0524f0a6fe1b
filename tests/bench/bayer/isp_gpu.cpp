#include "core/file.h"
#include "core/tuning/tuning.h"
#include "tests/bench/bayer/isp_work.h"
#include "tests/bench/gpu.h"
#include "tests/reference/resample/resample.h"

namespace cudacam::bench {
namespace {

using test::HostImage;

constexpr double kFrameSeconds = 1.0 / 30;
constexpr ImageInfo kNv12{PixelFormat::NV12, k4kWidth, k4kHeight};

/// A stream of 4K frames on the GPU.
class Video {
 public:
  Video() : state_(gpu_.backend()), converter_(create<RawConverter>(gpu_.stream())) {
    for (int i = 0; i < kRingSize; ++i) inputs_.emplace_back(gpu_.backend(), frames()[i % 2]);
  }

  double time(const BayerSettings& settings, const ImageInfo& picture = kNv12) {
    const auto outputs = gpu_.ring_of(HostImage(picture, test::Placement::aligned()));
    state_.reset();
    converter_->configure(settings);
    return gpu_.time([&](int i) {
      converter_->enqueue(inputs_[i].view(), outputs[i].view(), &state_, kFrameSeconds);
    });
  }

  double time_and_check(const BayerSettings& settings,
                        const reference::TunedCamera* camera = nullptr) {
    const double us = time(settings);
    TopRowsCheck check(camera);
    for (int i = 0; i < 2; ++i) {
      const HostImage picture = convert(i, settings, kNv12);
      check.require_next(frames()[i], picture, settings, converter_->report());
    }
    return us;
  }

  void check_first_frame(const BayerSettings& settings) {
    const Rect kept = settings.crop.of(kNv12.size());
    const ImageInfo info{PixelFormat::NV12, kept.width, kept.height};
    const HostImage picture = convert(0, settings, info);
    const auto wanted = reference::RawStream().develop(frames()[0], settings, converter_->report());
    require(max_difference(picture, reference::store(wanted, info)) <=
                reference::tolerance(frames()[0].info(), info, settings),
            "the picture differs from the reference");
  }

  /// Frame 0 starts the stream again.
  HostImage convert(int frame, const BayerSettings& settings, const ImageInfo& picture) {
    if (frame == 0) state_.reset();
    test::DeviceImage output(gpu_.backend(), HostImage(picture, test::Placement::aligned()));
    converter_->configure(settings);
    converter_->enqueue(inputs_[frame].view(), output.view(), &state_, kFrameSeconds);
    gpu_.stream().wait();
    return output.fetch();
  }

 private:
  static const std::array<HostImage, 2>& frames() {
    static const auto photos = noisy_photos({k4kWidth, k4kHeight});
    return photos;
  }

  Gpu gpu_;
  RawState state_;
  std::unique_ptr<RawConverter> converter_;
  std::vector<test::DeviceImage> inputs_;
};

const Case kDefault("isp-default", Needs::Gpu, []() -> std::vector<Result> {
  return {{"isp-default", Video().time_and_check(automatic_settings())}};
});

const Case kMalvar("isp-malvar", Needs::Gpu, []() -> std::vector<Result> {
  BayerSettings settings = automatic_settings();
  settings.method = DemosaicMethod::Malvar;
  return {{"isp-malvar", Video().time_and_check(settings)}};
});

const Case kScaled("isp-scaled", Needs::Gpu, []() -> std::vector<Result> {
  constexpr ImageInfo kPortrait{PixelFormat::NV12, 1080, 1920};
  BayerSettings settings = automatic_settings();
  Video video;
  const double limit = video.time(settings);
  const HostImage upright = video.convert(0, settings, {PixelFormat::RGBx, k4kWidth, k4kHeight});
  settings.direction = Direction::Right;
  const double us = video.time(settings, kPortrait);
  require(max_difference(video.convert(0, settings, kPortrait),
                         reference::resample(upright, settings.direction, kPortrait)) <= 1,
          "the picture differs from the reference");
  return {{"isp-scaled", us, {}, limit}};
});

const Case kTuned("isp-tuned", Needs::Gpu, []() -> std::vector<Result> {
  const auto file = test::external_data("tuning/pisp/imx477.json");
  if (!file) throw Skip("CUDACAM_DATA_DIR has no tuning/pisp/imx477.json");
  const reference::TunedCamera camera(read_file(*file, kMaxTuningBytes));
  BayerSettings settings = automatic_settings();
  Video video;
  const double limit = video.time(settings);
  settings.tuning = load_tuning(*file);
  return {{"isp-tuned", video.time_and_check(settings, &camera), {}, limit}};
});

const Case kHdr("isp-hdr", Needs::Gpu, []() -> std::vector<Result> {
  BayerSettings settings = automatic_settings();
  Video video;
  const double limit = video.time(settings);
  settings.decompanding = parse_decompanding("0 0; 512 512; 1024 8192; 2048 524288; 4095 16777215");
  settings.tone_mapping = ToneMapping::Local;
  const double us = video.time(settings);
  // Every row depends on the whole frame here, so the check is on a part of it.
  settings.crop = {0, k4kWidth - 640, 0, k4kHeight - 360};
  video.check_first_frame(settings);
  return {{"isp-hdr", us, {}, limit}};
});

/// What each step costs: isp-default without it.
const Case kSweep("sweep-isp", Needs::Gpu, [] {
  Video video;
  std::vector<Result> results;
  const auto add = [&](const std::string& name, const auto& change) {
    BayerSettings settings = automatic_settings();
    change(settings);
    results.push_back({"sweep-isp-" + name, video.time_and_check(settings)});
  };
  add("no-defect-correction", [](BayerSettings& settings) { settings.corrects_defects = false; });
  add("no-denoise", [](BayerSettings& settings) { settings.denoise = 0; });
  add("no-temporal-denoise", [](BayerSettings& settings) { settings.temporal_denoise = 0; });
  add("mono", [](BayerSettings& settings) { settings.pattern = PatternChoice::Mono; });
  return results;
});

}  // namespace
}  // namespace cudacam::bench
