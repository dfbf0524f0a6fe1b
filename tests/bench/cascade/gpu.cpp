#include "tests/bench/gpu.h"

#include <climits>
#include <opencv2/core/ocl.hpp>
#include <opencv2/objdetect.hpp>

#include "core/error.h"
#include "cuda/cascade/tuning.h"
#include "tests/bench/cascade/plain_scan.h"
#include "tests/bench/cascade/work.h"
#include "tests/reference/cascade/synthetic.h"

namespace cudacam::bench {
namespace {

using cuda::CascadeTuning;
using Results = std::vector<Result>;

double window_positions(const CascadeWork& work) {
  const CascadeSettings& settings = work.settings;
  const cascade::Pyramid pyramid({{work.picture.info().width, work.picture.info().height},
                                  settings.model->window,
                                  settings.scale_factor,
                                  settings.min_size,
                                  settings.max_size});
  double positions = 0;
  for (const auto& level : pyramid.levels)
    positions += level.positions.width * level.positions.height;
  return positions;
}

/// `us` waits for the GPU as the element does, and `spinning_us` keeps a core busy instead.
/// `picture` is the work's own, in any format.
Result measure(const Gpu& gpu, const std::string& name, const CascadeWork& work,
               const test::HostImage& picture, const std::optional<CascadeTuning>& tuning = {}) {
  const test::DeviceImage frame(gpu.backend(), picture);
  const size_t bytes_before = gpu.backend().device_bytes();
  const auto detector = cuda::create_cascade(gpu.stream(), tuning);
  detector->configure(work.settings);
  const double kernels_us = gpu.time([&](int) { detector->enqueue(frame.view()); }, 1);
  const int repeats = kernels_us > 2000 || tuning ? 7 : 31;
  Result result{name, work.time(*detector, frame.view(), repeats, [&] { gpu.stream().wait(); })};
  result.extras["spinning_us"] = work.time(*detector, frame.view(), repeats, [&] {
    cuda::check(cudaStreamSynchronize(gpu.stream().handle()), "wait for the GPU");
  });
  result.extras["kernels_us"] = kernels_us;
  result.extras["host_us"] = time_on_host(repeats, [&] { detector->report(); });
  result.extras["million_windows"] = window_positions(work) / 1e6;
  result.extras["ps_per_window"] = kernels_us / result.extras["million_windows"];
  result.extras["device_mb"] = (gpu.backend().device_bytes() - bytes_before) / 1e6;
  result.extras["boxes"] = work.expected.size();
  return result;
}

Result measure(const Gpu& gpu, const std::string& name, const CascadeWork& work,
               const std::optional<CascadeTuning>& tuning = {}) {
  return measure(gpu, name, work, work.picture, tuning);
}

std::optional<double> time_opencl(const CascadeWork& work) {
  if (!cv::ocl::useOpenCL() || !cv::ocl::Device::getDefault().isNVidia()) return std::nullopt;
  cv::UMat frame;
  test::as_mat(work.picture).copyTo(frame);
  std::vector<cv::Rect> boxes;
  return time_on_host(3, [&] {
    work.opencv.classifier().detectMultiScale(frame, boxes, work.settings.scale_factor,
                                              work.settings.min_neighbors);
  });
}

Results against_opencl(const std::string& name, const std::filesystem::path& model) {
  const CascadeWork work(model, solvay_frame());
  Result result = measure(Gpu(), name, work);
  result.peer_us = time_opencl(work);
  return {result};
}

Results sizes() {
  const Gpu gpu;
  const test::HostImage solvay = solvay_frame();
  Results results;
  for (const auto [width, height] :
       {Size{560, 600}, {640, 480}, {1366, 768}, {3840, 2160}, {7680, 4320}}) {
    results.push_back(measure(gpu, concat("cascade-haar-", width, "x", height),
                              {haar_model(), test::resized(solvay, width, height)}));
  }
  const test::HostImage small = test::resized(solvay, 640, 480);
  results.push_back(measure(gpu, "cascade-lbp-640x480", {lbp_model(), small}));
  results.push_back(measure(gpu, "cascade-haar-640x480-defaults", {haar_model(), small, {}}));
  results.push_back(
      measure(gpu, "cascade-haar-640x480-factor-1.01", {haar_model(), small, full_search(1.01)}));
  test::Random random(test::random_seed());
  const test::HostImage noise = test::noise_picture(1920, 1080, random);
  results.push_back(measure(gpu, "cascade-haar-noise", {haar_model(), noise}));
  results.push_back(measure(gpu, "cascade-lbp-noise", {lbp_model(), noise}));
  return results;
}

Results models() {
  const Gpu gpu;
  const test::HostImage solvay = solvay_frame();
  Results results;
  for (const char* name : {"frontalface_alt", "frontalface_alt2", "eye_tree_eyeglasses", "fullbody",
                           "russian_plate_number"}) {
    results.push_back(measure(gpu, concat("cascade-haar-", name), {haar_model(name), solvay}));
  }
  for (const char* name : {"frontalface_improved", "frontalcatface", "silverware"}) {
    results.push_back(measure(gpu, concat("cascade-lbp-", name), {lbp_model(name), solvay}));
  }
  return results;
}

/// At the element's default settings, where reading the frame matters most.
Results formats() {
  const Gpu gpu;
  const CascadeWork work(haar_model(), solvay_frame(), {});
  Results results;
  const auto in_format = [&](const char* format) {
    const auto [width, height] = Size{work.picture.info().width, work.picture.info().height};
    test::HostImage picture(test::image_info(format, width, height), test::Placement::aligned());
    const FormatLayout& layout = picture.info().layout();
    for (int component = 0; component < (layout.model == ColorModel::Rgb ? 3 : 1); ++component) {
      for (int i = 0; i < width * height; ++i) {
        const int gray = work.picture.sample(0, i % width, i / width);
        picture.set_sample(component, i % width, i / width,
                           layout.sample_bytes == 2 ? 257 * gray : gray);
      }
    }
    return picture;
  };
  for (const char* format : {"GRAY8", "NV12", "YUY2", "GRAY16_LE", "RGB", "BGRx", "RGBA64_LE"}) {
    results.push_back(measure(gpu, concat("cascade-haar-", format), work, in_format(format)));
  }

  const test::HostImage mosaic = in_format("rggb");
  const test::DeviceImage input(gpu.backend(), mosaic);
  test::DeviceImage gray(gpu.backend(), work.picture);
  const auto demosaic = create<RawConverter>(gpu.stream());
  demosaic->configure({.method = DemosaicMethod::Bilinear});
  demosaic->enqueue(input.view(), gray.view());
  gpu.stream().wait();
  results.push_back(measure(gpu, "cascade-haar-rggb", {haar_model(), gray.fetch(), {}}, mosaic));
  return results;
}

/// What compaction gains, and then a warp for each late window.
Results methods() {
  const Gpu gpu;
  const CascadeWork work(haar_model(), solvay_frame());
  CascadeTuning warps = CascadeTuning::best_for(cascade::FeatureKind::Haar);
  warps.compile = false;
  CascadeTuning compaction = warps;
  compaction.sharing.fill_percent = 0;
  compaction.sharing.windows = 0;
  CascadeTuning plain = compaction;
  plain.scan = launch_plain_scan;
  return {measure(gpu, "cascade-thread-per-window", work, plain),
          measure(gpu, "cascade-compaction", work, compaction),
          measure(gpu, "cascade-compaction-and-warps", work, warps),
          measure(gpu, "cascade-compiled", work)};
}

/// Varies one choice at a time.
Results tuning(const std::string& name, const std::filesystem::path& model) {
  const Gpu gpu;
  Results results;
  const CascadeWork work(model, solvay_frame());
  CascadeTuning tuning = CascadeTuning::best_for(work.settings.model->kind);
  const auto vary = [&](const char* what, int& choice, std::initializer_list<int> values) {
    const int best = choice;
    for (const int value : values) {
      choice = value;
      results.push_back(measure(gpu, concat(name, "-", what, "-", value), work, tuning));
    }
    choice = best;
  };
  vary("blocks", tuning.blocks_per_multiprocessor, {2, 3, 4});
  vary("percent", tuning.tile_percent, {70, 1000});
  vary("least-rows", tuning.least_tile_rows, {16, 40});
  vary("fill", tuning.sharing.fill_percent, {25, 60});
  vary("windows", tuning.sharing.windows, {8, 128});
  vary("rows-in-parts", tuning.sharing.rows_in_parts, {0, 24});
  return results;
}

const Case kHaar("cascade-haar", Needs::Gpu,
                 [] { return against_opencl("cascade-haar", haar_model()); });
const Case kLbp("cascade-lbp", Needs::Gpu,
                [] { return against_opencl("cascade-lbp", lbp_model()); });
const Case kSizes("cascade-sizes", Needs::Gpu, sizes);
const Case kModels("cascade-models", Needs::Gpu, models);
const Case kFormats("cascade-formats", Needs::Gpu, formats);
const Case kMethods("cascade-methods", Needs::Gpu, methods);
const Case kHaarTuning("cascade-tuning-haar", Needs::Gpu,
                       [] { return tuning("cascade-haar", haar_model()); });
const Case kLbpTuning("cascade-tuning-lbp", Needs::Gpu,
                      [] { return tuning("cascade-lbp", lbp_model()); });

}  // namespace
}  // namespace cudacam::bench
