// For kernels in which a warp walks down a strip of the picture, and reads each row once.
#pragma once

#include <algorithm>

#include "cuda/convolve/samples.cuh"

namespace cudacam::cuda {

inline constexpr int kRunWords = 4;
inline constexpr int kRunBytes = 4 * kRunWords;
inline constexpr int kStripBytes = kWarpSize * kRunBytes;
/// Each half of the warp fetches the samples on one side of the strip.
inline constexpr int kHaloSamples = kWarpSize / 2;

/// Blocks of one warp, in as many bands as run at once: more would each have to fill their window
/// again.
struct StripGrid {
  int band_rows;
  LaunchShape shape;

  StripGrid(const Stream& stream, const Pass& pass, int warps_per_multiprocessor) {
    const int strips = ceil_div(pass.row_bytes(), kStripBytes);
    const int warps = warps_per_multiprocessor * stream.device().limits().multiprocessors;
    band_rows = ceil_div(pass.height, std::max(warps / strips, 1));
    shape = {dim3(strips, ceil_div(pass.height, band_rows)), kWarpSize};
  }
};

/// One byte of every row of a plane, whose address takes a single instruction.
class Column {
 public:
  __device__ __forceinline__ Column(const Plane& plane, int offset)
      : top_(plane.data + offset), stride_(plane.stride) {
    asm("" : "+l"(top_));  // Or the compiler adds the offset again for every row.
    __builtin_assume(__isGlobal(top_));
  }

  __device__ __forceinline__ uint8_t* operator[](uint32_t y) const {
    return top_ + uint64_t{y} * stride_;
  }

 private:
  uint8_t* top_;
  uint32_t stride_;
};

/// Brings the block's strip into a ring in shared memory, which holds the last `RingRows` rows.
/// Each lane fetches a run of a row, and one sample of its halo from wherever the border puts that.
/// So the edges of the picture need no code of their own.
template <class Sample, unsigned RingRows>
class Strip {
 public:
  static constexpr int kSampleBytes = sizeof(Sample);
  static constexpr int kMargin = kHaloSamples * kSampleBytes;
  static constexpr int kPitch = kMargin + kStripBytes + kMargin;

  struct alignas(kRunBytes) Ring {
    uint8_t bytes[RingRows * kPitch];
  };

  __device__ __forceinline__ Strip(const Pass& pass, Ring& ring)
      : pass_(pass),
        ring_(ring.bytes + kMargin),
        halo_column_(pass.source_sample(left() / kSampleBytes + halo_position_, pass.channels)),
        runs_(pass.source,
              min(left() + threadIdx.x * kRunBytes, (pass.row_bytes() - 1) & -kRunBytes)),
        halos_(pass.source, max(halo_column_, 0) * kSampleBytes) {}

  /// In bytes.
  __device__ __forceinline__ static int left() { return blockIdx.x * kStripBytes; }
  /// The strip's first byte of a row in the ring.
  __device__ __forceinline__ uint8_t* row(int y) const { return ring_ + y % RingRows * kPitch; }

  /// Calls `visit(y, turn)` for each row in [begin, end) once it is in the ring, with the loads of
  /// the next `Ahead` rows in flight. `turn` goes round [0, Ahead), and is a constant once inlined.
  template <int Ahead, class Visit>
  __device__ __forceinline__ void walk(int begin, int end, Visit visit) const {
    Fetched ahead[Ahead];
#pragma unroll
    for (int i = 0; i < Ahead; ++i) ahead[i] = fetch(begin + i);
#pragma unroll 1
    for (int first = begin; first < end; first += Ahead) {
#pragma unroll
      for (int turn = 0; turn < Ahead; ++turn) {
        const int y = first + turn;
        if (turn > 0 && y == end) return;
        put(ahead[turn], row(y));
        if (y + Ahead < end) ahead[turn] = fetch(y + Ahead);
        visit(y, turn);
      }
    }
  }

 private:
  struct Fetched {
    Run<kRunWords> run;
    uint32_t halo = 0;
  };

  __device__ __forceinline__ Fetched fetch(int y) const {
    if (static_cast<unsigned>(y) >= static_cast<unsigned>(pass_.height)) [[unlikely]] {
      y = fold(y, pass_.height, pass_.border);
      if (y == kOutside) return {};
    }
    Fetched fetched{{}, __ldg(reinterpret_cast<const Sample*>(halos_[y]))};
    fetched.run.load_read_only(runs_[y]);
    return fetched;
  }

  __device__ __forceinline__ void put(const Fetched& fetched, uint8_t* to) const {
    fetched.run.store(to + threadIdx.x * kRunBytes);
    __syncwarp();  // The last strip's halo lies over the runs that are beyond the picture.
    reinterpret_cast<Sample*>(to)[halo_position_] = halo_column_ == kOutside ? 0 : fetched.halo;
    __syncwarp();
  }

  const Pass& pass_;
  uint8_t* ring_;
  int width_ = min(kStripBytes / kSampleBytes, pass_.picture_samples - left() / kSampleBytes);
  int halo_position_ = threadIdx.x - kHaloSamples + (threadIdx.x < kHaloSamples ? 0 : width_);
  int halo_column_;
  Column runs_;
  Column halos_;
};

}  // namespace cudacam::cuda
