#include "core/error.h"
#include "cuda/convolve/paths.h"
#include "tests/bench/bench.h"
#include "tests/bench/convolve/rig.h"
#include "tests/reference/convolve/reference.h"

namespace cudacam::bench {
namespace {

using cuda::ConvolvePath;
using reference::ConvolveCase;
using Results = std::vector<Result>;

ImageInfo frame_4k(std::string_view format) {
  return test::image_info(format, k4kWidth, k4kHeight);
}

FilterSettings dense(int width, int height, int count = 1) {
  test::Random random(test::random_seed());
  FilterSettings filter;
  while (count-- > 0) filter.kernels.push_back(reference::random_kernel(random, width, height));
  return filter;
}

FilterSettings gaussian(int taps) { return {.sigma = taps / 6.0, .size = taps}; }

void require_right(ConvolveRig& rig, const ConvolveCase& work) {
  const std::string error = reference::first_error(work, rig.picture(), rig.result(), 4e6);
  require(error.empty(), error);
}

double time_ours(ConvolveRig& rig, const ConvolveCase& work,
                 std::optional<ConvolvePath> path = {}) {
  cuda::Stream& stream = rig.gpu().stream();
  const auto convolve = path ? cuda::create_convolve_on(stream, *path) : stream.create_convolve();
  const ConvolveSettings settings = work.settings();
  const double us = rig.time([&](const ImageView& input, const ImageView& output) {
    convolve->enqueue(input, output, settings);
  });
  require_right(rig, work);
  return us;
}

/// One flat copy from the first plane to the last, which is faster than a copy by rows.
double time_copy(const ConvolveRig& rig) {
  return rig.time([&](const ImageView& input, const ImageView& output) {
    cuda::check(cudaMemcpyAsync(output.planes[0].data, input.planes[0].data, input.info.bytes(),
                                cudaMemcpyDeviceToDevice, rig.gpu().stream().handle()),
                "copy a frame");
  });
}

Result race_dense(ConvolveRig& rig, const std::string& name, int side) {
  const FilterSettings filter = dense(side, side);
  return {name, time_ours(rig, {filter}), time_npp_filter(rig, filter.kernels[0]), time_copy(rig)};
}

Result race_gaussian(ConvolveRig& rig, const std::string& name, int taps) {
  const Filter filter = design_filters(gaussian(taps))->main.value_or(Filter());
  return {name, time_ours(rig, {gaussian(taps)}),
          time_npp_gaussian(rig, filter.factors.value_or(Factors()).row), time_copy(rig)};
}

Case single(const std::string& name, const char* format, decltype(&race_dense) race, int size) {
  return {name, Needs::Gpu, [=] {
            ConvolveRig rig(frame_4k(format));
            return Results{race(rig, name, size)};
          }};
}

Case sweep(const std::string& name, decltype(&race_dense) race, const std::vector<int>& sizes) {
  return {name, Needs::Gpu, [=] {
            ConvolveRig rig(frame_4k("RGBx"));
            Results results;
            for (const int size : sizes)
              results.push_back(race(rig, concat(name, "/", size), size));
            return results;
          }};
}

Results measure_huge() {
  ConvolveRig rig(test::image_info("RGBP", 22016, 12288), 1);
  return {{"convolve-huge-3", time_ours(rig, {dense(3, 3)}), {}, time_copy(rig)}};
}

/// Beside the time of the path that the operator chooses, that of each one that can do the job.
Result compare_paths(ConvolveRig& rig, const std::string& name, const FilterSettings& filter) {
  Result result{name, time_ours(rig, {filter})};
  const ImageView frame = rig.picture().view();
  const ConvolveSettings settings{design_filters(filter)};
  Scratch scratch(rig.gpu().backend(), MemoryKind::Device);
  const Pass pass = plan_convolve(frame, frame, settings, scratch).passes[0];
  for (const auto& [path, label] : {std::pair{ConvolvePath::Registers, "registers"},
                                    {ConvolvePath::TensorStrips, "strips"},
                                    {ConvolvePath::Separable, "separable"},
                                    {ConvolvePath::TensorTiles, "tiles"}}) {
    if (cuda::can_run(path, pass)) {
      result.extras[label] = time_ours(rig, {filter}, path);
    }
  }
  return result;
}

Results measure_paths() {
  Results results;
  for (const char* format : {"RGBx", "GRAY8", "GRAY16_LE"}) {
    ConvolveRig rig(frame_4k(format));
    const auto add = [&](const std::string& name, const FilterSettings& filter) {
      results.push_back(compare_paths(rig, concat("paths/", format, "/", name), filter));
    };
    for (const int taps : {3, 5, 7, 9, 11, 17}) add(concat("gaussian-", taps), gaussian(taps));
    add("sobel", {.name = NamedFilter::Sobel});
    add("5x5", dense(5, 5));
    add("kirsch", {.name = NamedFilter::Kirsch});
  }
  return results;
}

Result survey(const std::string& name, ConvolveRig rig) {
  const std::vector<Rect> faces = {{500, 300, 400, 400}, {2000, 900, 600, 600}};
  return {"formats/" + name,
          time_ours(rig, {dense(3, 3)}),
          {},
          {},
          {{"5x5", time_ours(rig, {dense(5, 5)})},
           {"9x9", time_ours(rig, {dense(9, 9)})},
           {"30x8", time_ours(rig, {dense(30, 8)})},
           {"4x9x9", time_ours(rig, {dense(9, 9, 4)})},
           {"gaussian", time_ours(rig, {})},
           {"faces", time_ours(rig, {{.sigma = 12}, Border::Mirror, Region::Roi, faces})}}};
}

Results measure_formats() {
  Results results;
  for (const char* format :
       {"RGBx", "RGB", "RGBP", "NV12", "YUY2", "GRAY8", "rggb", "rggb16le", "RGBA64_LE"}) {
    results.push_back(survey(format, ConvolveRig(frame_4k(format))));
  }
  results.push_back(survey("RGBx-odd", ConvolveRig(test::image_info("RGBx", 3839, 2159))));
  results.push_back(survey("RGBx-unaligned", ConvolveRig(frame_4k("RGBx"), kRingSize, {1, 1})));
  return results;
}

Results measure_shared_memory() {
  ConvolveRig rig(frame_4k("RGBx"));
  Results results;
  for (const int side : {3, 5, 9, 15, 31}) {
    const ConvolveCase work{dense(side, side), Border::Replicate};
    Result& result =
        results.emplace_back(Result{concat("shared-memory/", side), time_ours(rig, work)});
    for (const bool shared_tile : {false, true}) {
      result.extras[shared_tile ? "textbook_shared" : "textbook_global"] =
          rig.time([&](const ImageView& input, const ImageView& output) {
            enqueue_textbook(rig.gpu().stream(), input, output, work.filter.kernels[0],
                             shared_tile);
          });
      require_right(rig, work);
    }
  }
  return results;
}

const Case kCases[] = {
    single("convolve-3", "RGBx", race_dense, 3),
    single("convolve-5", "RGBx", race_dense, 5),
    single("convolve-9", "RGBx", race_dense, 9),
    single("convolve-15", "RGBx", race_dense, 15),
    single("convolve-31", "RGBx", race_dense, 31),
    single("convolve-gray-3", "GRAY8", race_dense, 3),
    single("convolve-gray-9", "GRAY8", race_dense, 9),
    single("gaussian-9", "RGBx", race_gaussian, 9),
    single("gaussian-31", "RGBx", race_gaussian, 31),
    {"convolve-huge-3", Needs::Gpu, measure_huge},
    sweep("sweep-dense", race_dense, {3, 5, 7, 9, 13, 17, 19, 25, 33, 35, 49, 51, 63}),
    sweep("sweep-gaussian", race_gaussian, {3, 5, 7, 9, 13, 17, 19, 25, 33, 49, 63}),
    {"sweep-paths", Needs::Gpu, measure_paths},
    {"sweep-formats", Needs::Gpu, measure_formats},
    {"sweep-shared-memory", Needs::Gpu, measure_shared_memory},
};

}  // namespace
}  // namespace cudacam::bench
