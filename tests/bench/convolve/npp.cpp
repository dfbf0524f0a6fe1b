#include "tests/bench/convolve/rig.h"

#if CUDACAM_HAVE_NPP
#include <nppi_filtering_functions.h>

#include <algorithm>
#include <cmath>
#endif

namespace cudacam::bench {

#if CUDACAM_HAVE_NPP
namespace {

/// These functions differ only in the arguments that describe the filter, and all only replicate.
template <class Function, class... Arguments>
double time_npp(const ConvolveRig& rig, Function function, Arguments... filter) {
  const NppStreamContext context = rig.gpu().npp_context();
  return rig.time([&](const ImageView& input, const ImageView& output) {
    const NppiSize size{input.info.width, input.info.height};
    check_npp(function(input.planes[0].data, input.planes[0].stride, size, {0, 0},
                       output.planes[0].data, output.planes[0].stride, size, filter...,
                       NPP_BORDER_REPLICATE, context));
  });
}

}  // namespace

std::optional<double> time_npp_filter(const ConvolveRig& rig, const Kernel& kernel) {
  constexpr int kDivisor = 1 << 16;
  std::vector<int> scaled;
  scaled.reserve(kernel.coefficients.size());
  for (const double weight : kernel.coefficients) scaled.push_back(std::lround(weight * kDivisor));
  Scratch float_memory(rig.gpu().backend(), MemoryKind::Device);
  Scratch int_memory(rig.gpu().backend(), MemoryKind::Device);
  const float* floats = rig.upload(
      float_memory, std::vector<float>(kernel.coefficients.begin(), kernel.coefficients.end()));
  const int* ints = rig.upload(int_memory, scaled);
  const NppiSize size{kernel.width, kernel.height};
  const NppiPoint anchor{kernel.width / 2, kernel.height / 2};
  const auto faster = [&](auto with_floats, auto with_ints) {
    return std::min(time_npp(rig, with_floats, floats, size, anchor),
                    time_npp(rig, with_ints, ints, size, anchor, kDivisor));
  };
  if (rig.picture().info().format == PixelFormat::GRAY8) {
    return faster(nppiFilterBorder32f_8u_C1R_Ctx, nppiFilterBorder_8u_C1R_Ctx);
  }
  return std::min(faster(nppiFilterBorder32f_8u_C4R_Ctx, nppiFilterBorder_8u_C4R_Ctx),
                  faster(nppiFilterBorder32f_8u_AC4R_Ctx, nppiFilterBorder_8u_AC4R_Ctx));
}

std::optional<double> time_npp_gaussian(const ConvolveRig& rig, const std::vector<double>& taps) {
  Scratch memory(rig.gpu().backend(), MemoryKind::Device);
  const float* floats = rig.upload(memory, std::vector<float>(taps.begin(), taps.end()));
  const int count = taps.size();
  double us = std::min(time_npp(rig, nppiFilterGaussAdvancedBorder_8u_C4R_Ctx, count, floats),
                       time_npp(rig, nppiFilterGaussAdvancedBorder_8u_AC4R_Ctx, count, floats));
  constexpr NppiMaskSize kMasks[] = {
      NPP_MASK_SIZE_3_X_3,   NPP_MASK_SIZE_5_X_5,   NPP_MASK_SIZE_7_X_7,  NPP_MASK_SIZE_9_X_9,
      NPP_MASK_SIZE_11_X_11, NPP_MASK_SIZE_13_X_13, NPP_MASK_SIZE_15_X_15};
  if (count <= 15) {
    us = std::min({us, time_npp(rig, nppiFilterGaussBorder_8u_C4R_Ctx, kMasks[count / 2 - 1]),
                   time_npp(rig, nppiFilterGaussBorder_8u_AC4R_Ctx, kMasks[count / 2 - 1])});
  }
  return us;
}
#else
std::optional<double> time_npp_filter(const ConvolveRig&, const Kernel&) { return {}; }
std::optional<double> time_npp_gaussian(const ConvolveRig&, const std::vector<double>&) {
  return {};
}
#endif

}  // namespace cudacam::bench
