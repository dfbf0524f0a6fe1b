#include "cuda/cascade/tile_scan.cuh"
#include "tests/bench/cascade/plain_scan.h"

namespace cudacam::bench {
namespace {

using namespace cuda;

class PlainScan : public TileScan<cascade::HaarNode<uint16_t>> {
 public:
  using TileScan::TileScan;

  __device__ __forceinline__ void run_later_stages() {
    // The totals are free now, and say which windows the first stage has left.
    survivors_.for_each([&](int index, int) { totals_[index] = 1; });
    __syncthreads();
    const int count = used_positions().height * kTileColumns;
    for (int index = BlockTeam::rank(); index < count; index += BlockTeam::size()) {
      if (totals_[index] == 1 && passes_later_stages(index)) add_candidate(job_, position(index));
      __syncwarp();
    }
  }

 private:
  __device__ __forceinline__ bool passes_later_stages(int index) const {
    const cascade::Window own[] = {window(index)};
    for (int stage = 1; stage < job_.model.stage_count; ++stage) {
      const cascade::Gate gate = job_.model.gates[stage];
      int total[] = {0};
      for (int i = 0; i < gate.stage.tree_count; ++i) {
        classifier_.vote(gate.stage.first_tree + i, own, total);
      }
      if (!classifier_.passes(gate, total[0], own[0])) return false;
    }
    return true;
  }
};

}  // namespace

void launch_plain_scan(Stream& stream, const Job& job) {
  launch(stream, scan_tiles<PlainScan, true>, scan_shape(job), job);
}

}  // namespace cudacam::bench
