// The results' way to the host.
//
// As many candidates as a summary holds are soonest grouped by comparing all pairs here. The host
// takes over above that, with a method whose time grows in proportion.
#include "core/cascade/components.h"
#include "cuda/cascade/candidates.cuh"
#include "cuda/cascade/warps.cuh"
#include "cuda/groups.cuh"
#include "cuda/last_block.cuh"

namespace cudacam::cuda {
namespace {

constexpr int kCollectThreads = 256;
constexpr int kCollectBlocks = Summary::kCapacity / kCollectThreads;
constexpr int kLinkThreads = 512;

__global__ void __launch_bounds__(kCollectThreads)
    collect(const __grid_constant__ ScanParams params) {
  DeviceSummary& summary = *params.device_summary;
  const size_t count = min(static_cast<size_t>(summary.candidate_count), params.candidate_capacity);
  const size_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread == 0) {
    params.summary->candidate_count = count;
    summary.finished_blocks = 0;
  }
  for (size_t i = thread; i < count; i += gridDim.x * blockDim.x) {
    cascade::Candidate candidate = params.candidates[i];
    Rect box = params.levels[candidate.level].box_at(candidate.column, candidate.row);
    if (is_skipped(params, candidate)) {
      params.candidates[i].level = candidate.level = kWithdrawn;
      box.width = -kMaxDimension;  // which makes it similar to nothing
      box.height = 0;
    }
    if (count > Summary::kCapacity) continue;
    params.summary->candidates[i] = candidate;
    summary.boxes[i] = {box.x, box.y, box.x + box.width, box.y + box.height};
    summary.parents[i] = static_cast<int>(i);
  }
}

__device__ bool are_similar(int4 a, int4 b) {
  const int apart = max(max(abs(a.x - b.x), abs(a.y - b.y)), max(abs(a.z - b.z), abs(a.w - b.w)));
  return apart <= cascade::slack_of({min(a.z - a.x, b.z - b.x), min(a.w - a.y, b.w - b.y)});
}

/// Reads what other blocks may be writing.
__device__ int load(const volatile int* address) { return *address; }

/// Joins two trees of a disjoint-set forest that all threads change at once. A parent always has a
/// lower index than its child, and only a root's parent ever changes.
__device__ void join(int* parents, int a, int b) {
  for (;;) {
    // Both climb at once, since each read takes long.
    const int above_a = load(parents + a);
    const int above_b = load(parents + b);
    if (above_a == above_b) return;
    const int high = max(above_a, above_b);
    b = min(above_a, above_b);
    a = atomicCAS(parents + high, high, b);
    if (a == high) return;
  }
}

/// The boxes that a lane compares at once: every 32nd from `first` on, with a bit for each.
struct Batch {
  static constexpr int kSize = 32;

  const int4* boxes;
  int first;

  __device__ int lowest(unsigned members) const { return first + (__ffs(members) - 1) * kWarpSize; }

  /// Those before box `end` whose corner alone does not rule them out.
  __device__ unsigned near(int4 box, int end) const {
    const int slack = cascade::slack_of({box.z - box.x, box.w - box.y});
    unsigned members = 0;
#pragma unroll 16
    for (int n = 0; n < kSize; ++n) {
      const int other = first + n * kWarpSize;
      const int2 corner = __ldg(reinterpret_cast<const int2*>(boxes + min(other, end)));
      if (max(abs(corner.x - box.x), abs(corner.y - box.y)) <= slack && other < end)
        members |= 1U << n;
    }
    return members;
  }

  __device__ unsigned similar_to(int4 box, unsigned members) const {
    for (unsigned left = members; left != 0; left &= left - 1) {
      if (!are_similar(box, __ldg(boxes + lowest(left)))) members ^= left & -left;
    }
    return members;
  }
};

/// A warp compares one box with all before it. Joining is slow, so of those that are similar to it
/// and to each other it joins only the first: the others' own warps have joined them to that one.
__device__ void link_box(DeviceSummary& summary, int index) {
  const int4 box = __ldg(&summary.boxes[index]);
  for (int first = 0; first < index; first += Batch::kSize * kWarpSize) {
    const Batch batch{summary.boxes, first + lane()};
    unsigned open = batch.similar_to(box, batch.near(box, index));
    for (;;) {
      const int other =
          cg::reduce(this_warp(), open != 0 ? batch.lowest(open) : index, cg::less<int>());
      if (other == index) break;
      open ^= batch.similar_to(__ldg(&summary.boxes[other]), open);
      if (lane() == 0) join(summary.parents, index, other);
    }
  }
}

__global__ void __launch_bounds__(kLinkThreads, 2)
    link_similar(const __grid_constant__ ScanParams params) {
  DeviceSummary& summary = *params.device_summary;
  if (summary.candidate_count > Summary::kCapacity) return;
  const auto count = static_cast<int>(summary.candidate_count);
  const int warps = gridDim.x * warp_count();
  for (int i = threadIdx.x / kWarpSize * gridDim.x + blockIdx.x; i < count; i += warps) {
    link_box(summary, i);
  }
  if (!is_last_block(summary.finished_blocks)) return;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += kLinkThreads) {
    params.summary->parents[i] = load(&summary.parents[i]);
  }
}

}  // namespace

void launch_collect(Stream& stream, const ScanParams& params) {
  launch(stream, collect, {dim3(kCollectBlocks), dim3(kCollectThreads)}, params);
  launch(stream, link_similar, {dim3(stream.device().limits().multiprocessors), dim3(kLinkThreads)},
         params);
}

}  // namespace cudacam::cuda
