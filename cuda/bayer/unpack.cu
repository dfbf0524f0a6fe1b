// Packed rows to 16-bit words, so that only packed bytes cross the link to the GPU.
#include "core/bayer/unpack.h"
#include "cuda/bayer/kernels.h"
#include "cuda/launch.cuh"

namespace cudacam::cuda::bayer {
namespace {

constexpr int kThreads = 128;
constexpr int kRows = 4;

/// Four samples fill whole bytes in every packing, so all offsets in a quad are constants.
template <BayerPacking kPacking, int kBits>
__global__ void __launch_bounds__(kThreads)
    unpack_kernel(Plane packed, Plane unpacked, int width, int height) {
  const int quad = blockIdx.x * kThreads + threadIdx.x;
  const int columns = width - 4 * quad;
  if (columns <= 0) return;
  const int top = blockIdx.y * kRows;
  uint2 words[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const uint8_t* bytes = packed.row(min(top + row, height - 1)) + quad * (kBits / 2);
    const auto sample = [&](int i) -> uint32_t {
      return i < columns ? stored_sample(bytes, i, kPacking, kBits) : 0;
    };
    words[row] = {sample(0) | sample(1) << 16, sample(2) | sample(3) << 16};
  }
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (top + row < height) reinterpret_cast<uint2*>(unpacked.row(top + row))[quad] = words[row];
  }
}

auto kernel_for(const BayerFormat& format) {
  if (format.packing == BayerPacking::GigE) return unpack_kernel<BayerPacking::GigE, 12>;
  if (format.packing == BayerPacking::BitStream) {
    return format.bits == 10 ? unpack_kernel<BayerPacking::BitStream, 10>
                             : unpack_kernel<BayerPacking::BitStream, 12>;
  }
  return format.bits == 10   ? unpack_kernel<BayerPacking::Mipi, 10>
         : format.bits == 12 ? unpack_kernel<BayerPacking::Mipi, 12>
                             : unpack_kernel<BayerPacking::Mipi, 14>;
}

}  // namespace

void unpack(Stream& stream, const ImageView& packed, const Plane& unpacked) {
  const ImageInfo& info = packed.info;
  const dim3 grid(ceil_div(info.width, 4 * kThreads), ceil_div(info.height, kRows));
  launch(stream, kernel_for(info.bayer), {grid, kThreads}, packed.planes[0], unpacked, info.width,
         info.height);
}

}  // namespace cudacam::cuda::bayer
