// Working a frame's controls out from its blocks, without a trip to the host.
#include <cooperative_groups/scan.h>

#include "core/bayer/analysis.h"
#include "cuda/bayer/cells.cuh"
#include "cuda/groups.cuh"

namespace cudacam::cuda::bayer {
namespace {

/// The `Team` of some warps of a thread block, with a barrier of their own.
template <int kWarps, int kFirstWarp = 0, int kBarrier = 0>
class WarpTeam {
 public:
  static constexpr int kThreads = kWarps * kWarpSize;

  template <class Body>
  __device__ __forceinline__ static void for_each(int count, const Body& body) {
    meet();
#pragma unroll 2
    for (int i = thread(); i < count; i += kThreads) body(i);
    meet();
  }

  template <class Body>
  __device__ __forceinline__ static void for_each_group(int count, const Body& body) {
    meet();
    for (int i = thread() / kWarpSize; i < count; i += kWarps) body(i);
    meet();
  }

  template <class Body>
  __device__ __forceinline__ static void once(const Body& body) {
    meet();
    if (thread() == 0) body();
    meet();
  }

  /// Each waits mostly for its own results, so side by side they take little longer than one.
  template <class First, class Second>
  __device__ __forceinline__ static void both(const First& first, const Second& second) {
    constexpr int kHalf = kWarps / 2;
    meet();
    if (thread() < kHalf * kWarpSize) {
      first(WarpTeam<kHalf, kFirstWarp, 2 * kBarrier + 1>());
    } else {
      second(WarpTeam<kHalf, kFirstWarp + kHalf, 2 * kBarrier + 2>());
    }
    meet();
  }

  /// Always adds in the same order, so that a replay gives the same pictures.
  template <class Terms>
  __device__ __forceinline__ static auto sum(int count, const Terms& terms) {
    using Total = decltype(terms(0));
    __shared__ Total of_warps[kWarps];
    Total total{};
    meet();
#pragma unroll 2
    for (int i = thread(); i < count; i += kThreads) total += terms(i);
    add_lanes(total);
    if (leads_group()) of_warps[thread() / kWarpSize] = total;
    meet();
    total = lane() < kWarps ? of_warps[lane()] : Total{};
    add_lanes(total);
    return total;
  }

  __device__ __forceinline__ static void increment(unsigned& counter) { atomicAdd(&counter, 1); }
  __device__ __forceinline__ static float quotient(float a, float b) { return a * reciprocal(b); }
  __device__ __forceinline__ static bool leads_group() { return lane() == 0; }

  __device__ __forceinline__ static Location locate(const Histogram& histogram, unsigned rank) {
    constexpr int kPerLane = (1 << kHistogramBits) / kWarpSize;
    unsigned counts[kPerLane];
    unsigned own = 0;
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) own += counts[i] = histogram[lane() * kPerLane + i];
    // Each lane counts its entries that end at or before the rank.
    unsigned end = cg::exclusive_scan(this_warp(), own);
    unsigned entries = 0;
    unsigned items = 0;
#pragma unroll
    for (const unsigned count : counts) {
      end += count;
      entries += end <= rank;
      items += end <= rank ? count : 0;
    }
    return {cg::reduce(this_warp(), entries, cg::plus<unsigned>()),
            rank - cg::reduce(this_warp(), items, cg::plus<unsigned>())};
  }

 private:
  __device__ __forceinline__ static int lane() { return threadIdx.x % kWarpSize; }

  __device__ __forceinline__ static int thread() { return threadIdx.x - kFirstWarp * kWarpSize; }
  __device__ __forceinline__ static void meet() {
    asm volatile("barrier.sync %0, %1;" : : "n"(kBarrier), "n"(kThreads) : "memory");
  }

  template <class Total>
  __device__ __forceinline__ static void add_lanes(Total& total) {
#pragma unroll
    for (float& value : total.values) value = cg::reduce(this_warp(), value, cg::plus<float>());
  }
};

using BlockTeam = WarpTeam<24>;

template <class Part>
__device__ __forceinline__ void touch(const Part& part) {
  constexpr unsigned kSectorBytes = 32;
  static_assert(sizeof(Part) <= BlockTeam::kThreads * kSectorBytes);
  if (const unsigned at = threadIdx.x * kSectorBytes; at < sizeof(Part)) {
    asm volatile("prefetch.global.L1 [%0];" : : "l"(reinterpret_cast<const uint8_t*>(&part) + at));
  }
}

/// These are searched one read after another, and each would be a trip to the L2 cache.
__device__ __forceinline__ void bring_into_cache(const Tuning& tuning) {
  touch(tuning.temperature_curve);
  touch(tuning.matrices);
  for (const ColorShading* color : {&tuning.shading.red, &tuning.shading.blue}) {
    touch(color->kelvin);
    touch(color->least_gain);
  }
}

__global__ void __launch_bounds__(BlockTeam::kThreads, 1)
    analysis_kernel(const __grid_constant__ RawPlan plan, const __grid_constant__ AnalysisData data,
                    WorkingMemory* working, Measurements* reported) {
  extern __shared__ uint4 shared_memory[];
  auto& memory = *reinterpret_cast<AnalysisMemory*>(shared_memory);
  if (data.tuning) bring_into_cache(*data.tuning);
  Analysis(BlockTeam(), plan, data, memory).run();

  copy_controls(&working->measurements.controls, memory.controls, threadIdx.x);
  copy_controls(&reported->controls, memory.controls, threadIdx.x);
  if (threadIdx.x == 0) working->blocks.code_bits = 0;
}

}  // namespace

void analyze(Stream& stream, const RawFrame& frame, const Tuning* tuning) {
  static_assert(sizeof(AnalysisMemory) <= 62 << 10, "Turing has 64 KB for a block");
  const AnalysisData data{&frame.working->blocks, tuning, frame.scene, frame.continues_scene,
                          &frame.working->shading};
  launch(stream, analysis_kernel, {1, BlockTeam::kThreads, sizeof(AnalysisMemory)}, frame.raw, data,
         frame.working, frame.reported);
}

}  // namespace cudacam::cuda::bayer
