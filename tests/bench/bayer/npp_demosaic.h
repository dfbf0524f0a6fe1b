#pragma once

#include "tests/bench/gpu.h"

#if CUDACAM_HAVE_NPP
#include <nppi_color_conversion.h>
#endif

namespace cudacam::bench {

inline constexpr bool kHaveNpp = CUDACAM_HAVE_NPP;

/// The peer: NPP's demosaic of an rggb mosaic to RGBA of the same sample size.
class NppDemosaic {
 public:
#if CUDACAM_HAVE_NPP
  explicit NppDemosaic(const Gpu& gpu) : context_(gpu.npp_context()) {}

  void enqueue(const ImageView& mosaic, const ImageView& picture) const {
    const NppiSize size{mosaic.info.width, mosaic.info.height};
    const NppiRect whole{0, 0, size.width, size.height};
    const Plane& from = mosaic.planes[0];
    const Plane& to = picture.planes[0];
    check_npp(
        mosaic.info.bayer.bits == 8
            ? nppiCFAToRGBA_8u_C1AC4R_Ctx(from.data, from.stride, size, whole, to.data, to.stride,
                                          NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, 255, context_)
            : nppiCFAToRGBA_16u_C1AC4R_Ctx(reinterpret_cast<Npp16u*>(from.data), from.stride, size,
                                           whole, reinterpret_cast<Npp16u*>(to.data), to.stride,
                                           NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, 65535, context_));
  }

 private:
  NppStreamContext context_;
#else
  explicit NppDemosaic(const Gpu& /*gpu*/) {}
  void enqueue(const ImageView& /*mosaic*/, const ImageView& /*picture*/) const {
    throw std::logic_error("this build has no NPP");
  }
#endif
};

}  // namespace cudacam::bench
