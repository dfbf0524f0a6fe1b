// The late stages, with a warp for each window, and the results' way to the host.
//
// The few windows that get this far crowd round the objects. Left in their tiles, they would keep
// a few blocks busy long after the rest of the GPU had finished.
#include <algorithm>

#include "cuda/cascade/candidates.cuh"
#include "cuda/cascade/tables.cuh"

namespace cudacam::cuda {
namespace {

constexpr int kFinishWarps = 8;
constexpr int kFinishBlocksPerMultiprocessor = 4;
constexpr int kCollectThreads = 256;
constexpr int kCollectBlocks = Summary::kCapacity / kCollectThreads;

/// The lanes share out each stage's trees.
template <class Node>
__device__ __forceinline__ bool passes_the_rest(const Job& job, const Straggler& straggler,
                                                uint32_t* table) {
  const Program& program = job.model.window;
  const cascade::Candidate& position = straggler.position;
  build_tables<WarpTeam>(
      {job, job.levels[position.level], position.column, position.row, program.layout.window},
      program.layout, table);
  const auto classifier = job.model.classifier<Node>(program);
  const cascade::Window window[] = {{opaque(table), straggler.normalizer}};
  for (int stage = straggler.next_stage; stage < job.model.stage_count; ++stage) {
    const cascade::Gate gate = job.model.gates[stage];
    int total[] = {0};
    for (int i = WarpTeam::rank(); i < gate.stage.tree_count; i += kWarpSize) {
      classifier.vote(gate.stage.first_tree + i, window, total);
    }
    if (!classifier.passes(gate, WarpTeam::sum(total[0]), window[0])) return false;
  }
  return true;
}

template <class Node>
__global__ void __launch_bounds__(kFinishWarps* kWarpSize, kFinishBlocksPerMultiprocessor)
    finish_stragglers(const __grid_constant__ Job job) {
  extern __shared__ uint32_t tables[];
  uint32_t* table = tables + BlockTeam::warp() * job.model.window.layout.entries;
  const size_t count = min(static_cast<size_t>(job.counters->stragglers), job.straggler_capacity);
  const size_t warps = gridDim.x * BlockTeam::warps();
  // Windows differ a hundredfold in cost, so after its first a warp takes whichever is next.
  for (size_t next = BlockTeam::warp() * gridDim.x + blockIdx.x; next < count;) {
    const Straggler straggler = job.stragglers[next];
    const bool found = passes_the_rest<Node>(job, straggler, table);
    if (WarpTeam::rank() == 0) {
      if (found) add_candidate(job, straggler.position);
      next = warps + atomicAdd(&job.counters->stragglers_taken, 1);
    }
    WarpTeam::sync();
    next = __shfl_sync(kWholeWarp, next, 0);
  }
}

__global__ void __launch_bounds__(kCollectThreads) collect(const __grid_constant__ Job job) {
  const size_t count = min(static_cast<size_t>(job.counters->candidates), job.candidate_capacity);
  const size_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread == 0) job.summary->candidate_count = count;
  for (size_t i = thread; i < count; i += gridDim.x * blockDim.x) {
    cascade::Candidate candidate = job.candidates[i];
    if (is_skipped(job, candidate)) job.candidates[i].level = candidate.level = kWithdrawn;
    if (count <= Summary::kCapacity) job.summary->candidates[i] = candidate;
  }
}

}  // namespace

void launch_finish(Stream& stream, const Job& job) {
  const DeviceLimits& limits = stream.device().limits();
  const int table_bytes = job.model.window.layout.entries * sizeof(uint32_t);
  const int warps = std::min(kFinishWarps, limits.shared_bytes_per_block / table_bytes);
  const bool haar = job.model.kind == cascade::FeatureKind::Haar;
  launch(stream,
         haar ? finish_stragglers<cascade::HaarNode<uint16_t>>
              : finish_stragglers<cascade::LbpNode<uint16_t>>,
         {dim3(limits.multiprocessors * kFinishBlocksPerMultiprocessor), dim3(warps * kWarpSize),
          warps * table_bytes},
         job);
}

void launch_collect(Stream& stream, const Job& job) {
  launch(stream, collect, {dim3(kCollectBlocks), dim3(kCollectThreads)}, job);
}

}  // namespace cudacam::cuda
