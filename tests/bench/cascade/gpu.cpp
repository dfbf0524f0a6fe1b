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

/// The host polls for the GPU's result. `sleeping_us` is the same with the elements' sleeping wait,
/// which adds however long the system takes to wake a thread.
Result measure(const Gpu& gpu, const std::string& name, const CascadeWork& work,
               const std::optional<CascadeTuning>& tuning = {}) {
  const test::DeviceImage frame(gpu.backend(), work.picture);
  const size_t bytes_before = gpu.backend().device_bytes();
  const auto detector = cuda::create_cascade(gpu.stream(), tuning);
  Result result{name};
  result.extras["kernels_us"] =
      gpu.time([&](int) { detector->enqueue(frame.view(), work.settings); }, 1);
  result.us = work.time(*detector, frame.view(), 31, [&] {
    cuda::check(cudaStreamSynchronize(gpu.stream().handle()), "wait for the GPU");
  });
  result.extras["sleeping_us"] =
      work.time(*detector, frame.view(), 31, [&] { gpu.stream().wait(); });
  result.extras["grouping_us"] = time_on_host(11, [&] { detector->report(); });
  result.extras["device_mb"] = (gpu.backend().device_bytes() - bytes_before) / 1e6;
  result.extras["boxes"] = work.expected.size();
  return result;
}

std::optional<double> time_opencl(const CascadeWork& work) {
  if (!cv::ocl::useOpenCL() || !cv::ocl::Device::getDefault().isNVidia()) return std::nullopt;
  cv::UMat frame;
  test::as_mat(work.picture).copyTo(frame);
  std::vector<cv::Rect> boxes;
  return time_on_host(5, [&] {
    work.opencv.classifier().detectMultiScale(frame, boxes, work.settings.scale_factor,
                                              work.settings.min_neighbors);
  });
}

Results against_opencl(const std::string& name, const char* model) {
  const CascadeWork work(model, solvay_frame());
  Result result = measure(Gpu(), name, work);
  result.peer_us = time_opencl(work);
  return {result};
}

Results sizes() {
  const Gpu gpu;
  const test::HostImage solvay = solvay_frame();
  Results results;
  for (const auto [width, height] : {cascade::Size{560, 600}, {3840, 2160}, {7680, 4320}}) {
    results.push_back(measure(gpu, concat("cascade-haar-", width, "x", height),
                              {kHaarModel, test::resized(solvay, width, height)}));
  }
  test::Random random(test::random_seed());
  const test::HostImage noise = test::noise_picture(1920, 1080, random);
  results.push_back(measure(gpu, "cascade-haar-noise", {kHaarModel, noise}));
  results.push_back(measure(gpu, "cascade-lbp-noise", {kLbpModel, noise}));
  return results;
}

Results models() {
  const Gpu gpu;
  Results results;
  for (const char* name :
       {"frontalface_alt", "frontalface_alt2", "fullbody", "russian_plate_number"}) {
    results.push_back(measure(gpu, concat("cascade-", name),
                              {concat("haarcascade_", name, ".xml").c_str(), solvay_frame()}));
  }
  return results;
}

/// What compaction gains, and then a warp for each late window.
Results methods() {
  const Gpu gpu;
  const CascadeWork work(kHaarModel, solvay_frame());
  CascadeTuning compaction = CascadeTuning::best_for(cascade::FeatureKind::Haar);
  compaction.handover_windows = 0;
  compaction.handover_trees = INT_MAX;
  CascadeTuning plain = compaction;
  plain.scan = launch_plain_scan;
  return {measure(gpu, "cascade-thread-per-window", work, plain),
          measure(gpu, "cascade-compaction", work, compaction),
          measure(gpu, "cascade-compaction-and-warps", work)};
}

/// Varies one choice at a time.
Results tuning() {
  const Gpu gpu;
  Results results;
  for (const char* model : {kHaarModel, kLbpModel}) {
    const CascadeWork work(model, solvay_frame());
    const CascadeTuning best = CascadeTuning::best_for(work.settings.model->kind);
    CascadeTuning tuning = best;
    const auto vary = [&](const char* name, int& choice, std::initializer_list<int> values) {
      for (const int value : values) {
        choice = value;
        const char* kind = model == kHaarModel ? "haar" : "lbp";
        results.push_back(
            measure(gpu, concat("cascade-", kind, "-", name, "-", value), work, tuning));
      }
      tuning = best;
    };
    vary("threads", tuning.scan_threads, {192, 256, 384, 512});
    vary("rows1", tuning.tile_rows[0], {24, 32, 48, 64, 88});
    vary("rows2", tuning.tile_rows[1], {16, 20, 24, 32, 36, 40, 44});
    vary("windows", tuning.handover_windows, {0, 8, 16, 32});
    vary("trees", tuning.handover_trees, {200, 300, 400, 500, 800});
  }
  return results;
}

const Case kHaar("cascade-haar", Needs::Gpu,
                 [] { return against_opencl("cascade-haar", kHaarModel); });
const Case kLbp("cascade-lbp", Needs::Gpu, [] { return against_opencl("cascade-lbp", kLbpModel); });
const Case kSizes("cascade-sizes", Needs::Gpu, sizes);
const Case kModels("cascade-models", Needs::Gpu, models);
const Case kMethods("cascade-methods", Needs::Gpu, methods);
const Case kTuning("cascade-tuning", Needs::Gpu, tuning);

}  // namespace
}  // namespace cudacam::bench
