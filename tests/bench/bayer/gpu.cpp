#include "tests/bench/gpu.h"

#include "core/error.h"
#include "tests/bench/bayer/npp_demosaic.h"
#include "tests/bench/bayer/work.h"
#include "tests/bench/bayer/yardsticks.h"

namespace cudacam::bench {
namespace {

using test::HostImage;
using test::Placement;

struct Work {
  std::string input = "rggb";
  std::string output = "RGBx";
  BayerSettings settings = {};
  int width = k4kWidth;
  int height = k4kHeight;
  Placement placement = Placement::aligned();
};

/// A ring of mosaics and pictures on the GPU.
class Frames {
 public:
  explicit Frames(const Work& work)
      : settings_(work.settings),
        mosaic_(
            random_mosaic(test::image_info(work.input, work.width, work.height), work.placement)),
        inputs_(gpu_.ring_of(mosaic_)),
        outputs_(gpu_.ring_of(
            HostImage(test::image_info(work.output, work.width, work.height), work.placement))) {}

  template <class Enqueue>
  double time(const Enqueue& enqueue) const {
    return gpu_.time([&](int i) { enqueue(gpu_.stream(), inputs_[i].view(), outputs_[i].view()); });
  }

  void check() { require_reference(mosaic_, outputs_.back().fetch(), settings_); }

  double time_ours() {
    const auto bayer = create<RawConverter>(gpu_.stream());
    bayer->configure(settings_);
    const double us = time([&](cuda::Stream&, const ImageView& from, const ImageView& to) {
      bayer->enqueue(from, to);
    });
    if (settings_.auto_white_balance) {
      settings_.red_gain = bayer->report().red_gain;
      settings_.blue_gain = bayer->report().blue_gain;
    }
    check();
    return us;
  }

  std::optional<double> time_npp() const {
    if (!kHaveNpp) return std::nullopt;
    const NppDemosaic npp(gpu_);
    return time(
        [&](cuda::Stream&, const ImageView& from, const ImageView& to) { npp.enqueue(from, to); });
  }

 private:
  Gpu gpu_;
  BayerSettings settings_;
  HostImage mosaic_;
  std::vector<test::DeviceImage> inputs_;
  std::vector<test::DeviceImage> outputs_;
};

std::vector<Result> against_the_limit(const char* name, DemosaicMethod method) {
  Frames frames({.settings = {.method = method}});
  Result result{name, frames.time_ours(), frames.time_npp(), frames.time(expand_bytes)};
  result.extras["obvious_us"] =
      frames.time([&](cuda::Stream& stream, const ImageView& from, const ImageView& to) {
        obvious_demosaic(stream, from, to, method == DemosaicMethod::Malvar);
      });
  frames.check();
  return {result};
}

const Case kBilinear("bayer-bilinear", Needs::Gpu,
                     [] { return against_the_limit("bayer-bilinear", DemosaicMethod::Bilinear); });

const Case kMalvar("bayer-malvar", Needs::Gpu,
                   [] { return against_the_limit("bayer-malvar", DemosaicMethod::Malvar); });

const Case kNv12("bayer-malvar-nv12", Needs::Gpu, []() -> std::vector<Result> {
  return {{"bayer-malvar-nv12", Frames({.output = "NV12"}).time_ours(), Frames({}).time_npp()}};
});

const Case kColor("bayer-color", Needs::Gpu, []() -> std::vector<Result> {
  return {{"bayer-color", Frames({"rggb12le", "RGBx", kDeveloped}).time_ours(),
           Frames({"rggb12le", "RGBA64_LE"}).time_npp()}};
});

const Case kAdaptive("bayer-adaptive", Needs::Gpu, []() -> std::vector<Result> {
  return {
      {"bayer-adaptive", Frames({.settings = {.method = DemosaicMethod::Adaptive}}).time_ours()}};
});

const Case kPacked("bayer-packed", Needs::Gpu, []() -> std::vector<Result> {
  return {{"bayer-packed", Frames({.input = "rggb10m"}).time_ours()}};
});

const Case kAuto("bayer-auto", Needs::Gpu, []() -> std::vector<Result> {
  BayerSettings balanced = kDeveloped;
  balanced.auto_white_balance = true;
  return {{"bayer-auto", Frames({"rggb12le", "RGBx", balanced}).time_ours()}};
});

const Case kUnaligned("bayer-unaligned", Needs::Gpu, []() -> std::vector<Result> {
  return {{"bayer-unaligned", Frames({.width = k4kWidth - 1, .placement = {1, 2}}).time_ours()}};
});

/// The neighbours of the cases above, where a cliff would show.
const Case kSweep("sweep-bayer", Needs::Gpu, [] {
  std::vector<Result> results;
  const auto add = [&](const std::string& name, const Work& work) {
    const double us = Frames(work).time_ours();
    const double scale = 1.0 * k4kWidth * k4kHeight / (work.width * work.height);
    results.push_back(
        {.name = "sweep-bayer-" + name, .us = us, .extras = {{"us_per_4k", us * scale}}});
  };
  for (const char* output : {"RGB", "RGBP", "RGBA64_LE", "I420", "YUY2", "GRAY8", "GRAY16_LE"}) {
    add(output, {.output = output});
  }
  for (const char* input :
       {"gbrg", "rggb12le", "rggb16be", "rggb12m", "rggb14m", "rggb10sp", "rggb12p"}) {
    add(input, {.input = input});
  }
  for (const auto& [width, height] :
       {std::pair{640, 480}, {1366, 768}, {1920, 1080}, {2532, 1170}, {4056, 3040}, {7680, 4320}}) {
    add(concat(width, "x", height), {.width = width, .height = height});
    add(concat("color-", width, "x", height), {"rggb12le", "RGBx", kDeveloped, width, height});
  }
  add("color-NV12", {"rggb12le", "NV12", kDeveloped});
  BayerSettings balanced = kDeveloped;
  balanced.auto_white_balance = true;
  balanced.gather_statistics = true;
  add("color-statistics", {"rggb12le", "RGBx", balanced});
  BayerSettings adaptive = kDeveloped;
  adaptive.method = DemosaicMethod::Adaptive;
  add("color-adaptive", {"rggb12le", "RGBx", adaptive});
  return results;
});

}  // namespace
}  // namespace cudacam::bench
