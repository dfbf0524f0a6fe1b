// From the heads to the list of faces.
#include "cuda/face/kernels.h"
#include "cuda/groups.cuh"
#include "cuda/launch.cuh"

namespace cudacam::cuda {
namespace {

using face::Candidate;
using face::Claim;

static_assert(face::kCellsPerBlock * sizeof(Candidate) <= face::kSpareValues * sizeof(__half));

__device__ Candidate* candidates_of(const NetworkRun& run) {
  return reinterpret_cast<Candidate*>(run.workspace);
}

constexpr int kDecodeThreads = 128;

__global__ void __launch_bounds__(kDecodeThreads)
    decode(const __grid_constant__ NetworkRun run, const __grid_constant__ face::HeadTensors heads,
           const face::HeadFilter* __restrict__ filters, face::Thresholds thresholds) {
  const int cell = blockIdx.x * kDecodeThreads + threadIdx.x;
  Candidate candidate;
  if (cell < run.batch.blocks * face::kCellsPerBlock &&
      face::decode_cell(cell, run.batch, run.workspace, heads, filters, thresholds, candidate)) {
    candidates_of(run)[atomicAdd(&run.counters->candidates, 1)] = candidate;
  }
}

constexpr int kSuppressWarps = 16;
constexpr int kSuppressThreads = kSuppressWarps * kWarpSize;
constexpr int kSuppressed = -1;  ///< as a rank

/// The first lane that holds the warp's best claim.
__device__ int best_lane(int rank, int cell) {
  const bool leads = rank == cg::reduce(this_warp(), rank, cg::greater<int>());
  const int best_cell = cg::reduce(this_warp(), leads ? cell : -1, cg::greater<int>());
  return __ffs(__ballot_sync(kWholeWarp, leads && cell == best_cell)) - 1;
}

/// Each round keeps the best candidate that is left, and drops those that overlap it. One block is
/// enough, since a face has about ten candidates. A thread has its first one in registers.
__global__ void __launch_bounds__(kSuppressThreads)
    suppress(const __grid_constant__ NetworkRun run, float iou, bool first_batch, FaceList* list) {
  struct Entry {
    Claim claim;
    int index;
  };
  __shared__ Entry leaders[2][kSuppressWarps];
  __shared__ int kept[face::kMaxFaces];

  const int thread = threadIdx.x;
  const int lane = thread % kWarpSize;
  Candidate* candidates = candidates_of(run);
  const int count = run.counters->candidates;
  const int earlier = first_batch ? 0 : run.counters->faces;
  constexpr Claim kNone = {{}, -1, kSuppressed, 0};
  Claim own = thread < count ? candidates[thread].claim : kNone;

  Entry winner = {kNone, -1};
  const auto loses = [&](const Claim& claim, int index) {
    return index == winner.index || claim.overlaps(winner.claim, iou);
  };
  int total = earlier;
  for (; total <= face::kMaxFaces; ++total) {
    if (loses(own, thread)) own.rank = kSuppressed;
    Entry best = {own, thread};
    for (int i = thread + kSuppressThreads; i < count; i += kSuppressThreads) {
      const Claim claim = candidates[i].claim;
      if (claim.rank == kSuppressed) continue;
      if (loses(claim, i)) {
        candidates[i].claim.rank = kSuppressed;
      } else if (claim.beats(best.claim)) {
        best = {claim, i};
      }
    }
    Entry* round = leaders[total % 2];
    if (lane == best_lane(best.claim.rank, best.claim.cell)) round[thread / kWarpSize] = best;
    __syncthreads();
    const Claim& leader = round[lane % kSuppressWarps].claim;
    winner = round[best_lane(leader.rank, leader.cell)];
    if (winner.claim.rank == kSuppressed) break;
    if (thread == 0 && total < face::kMaxFaces) kept[total] = winner.index;
  }
  __syncthreads();

  // Neighbouring threads write neighbouring words, which cross the bus together.
  constexpr int kWords = sizeof(face::Face) / sizeof(int);
  for (int i = earlier * kWords + thread; i < min(total, face::kMaxFaces) * kWords;
       i += kSuppressThreads) {
    reinterpret_cast<int*>(list->faces)[i] =
        reinterpret_cast<const int*>(&candidates[kept[i / kWords]].face)[i % kWords];
  }
  if (thread == 0) run.counters->faces = list->count = total;
}

}  // namespace

void launch_selection(Stream& stream, const NetworkRun& run, const face::HeadFilter* filters,
                      const face::Thresholds& thresholds, bool first_batch, FaceList* list) {
  const dim3 grid(ceil_div(run.batch.blocks * face::kCellsPerBlock, kDecodeThreads));
  launch(stream, decode, {grid, kDecodeThreads}, run, face::kHeadTensors, filters, thresholds);
  launch(stream, suppress, {1, kSuppressThreads}, run, thresholds.iou, first_batch, list);
}

}  // namespace cudacam::cuda
