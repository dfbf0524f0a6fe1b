// One block's work on one tile of window positions.
#pragma once

#include <algorithm>

#include "cuda/cascade/candidates.cuh"
#include "cuda/cascade/survivors.cuh"
#include "cuda/cascade/tables.cuh"

namespace cudacam::cuda {

/// The whole block calls each public function. A window is known by its index in the tile.
template <class Node>
class TileScan {
 public:
  /// `bookkeeping` is `bookkeeping_bytes` of shared memory.
  __device__ TileScan(const Job& job, Corner corner, const Program& program, uint32_t* bookkeeping,
                      uint32_t* table)
      : job_(job),
        corner_(corner),
        layout_(program.layout),
        classifier_(job.model.classifier<Node>(program)),
        table_(table),
        normalizers_(reinterpret_cast<float*>(bookkeeping)),
        totals_(reinterpret_cast<int*>(bookkeeping + capacity())),
        survivors_(reinterpret_cast<uint16_t*>(bookkeeping + 2 * capacity()), capacity(),
                   reinterpret_cast<int*>(bookkeeping + 3 * capacity())) {}

  /// Builds the tables, and enters every window that has enough contrast.
  __device__ __forceinline__ void load() {
    const cascade::Size used = used_positions();
    const Region region(job_, level(), corner_.x, corner_.y, layout_.pixels_under(used));
    const cascade::Interior interior(layout_);
    const auto exists = [&](int index) { return index % kTileColumns < used.width; };
    const int count = used.height * kTileColumns;
    if constexpr (Node::kNeedsContrast) {
      // The squares borrow the table, and their sums wait in the totals.
      build_upright<BlockTeam, Summand::Square>(region, layout_, table_);
      for (int index = BlockTeam::rank(); index < count; index += BlockTeam::size()) {
        if (exists(index)) totals_[index] = interior.sum(table_ + origin(index));
      }
      __syncthreads();
    }
    build_tables<BlockTeam>(region, layout_, table_);
    for (int index = BlockTeam::rank(); index < count; index += BlockTeam::size()) {
      float normalizer = exists(index) ? 1 : 0;
      if (Node::kNeedsContrast && exists(index)) {
        normalizer = interior.normalizer(interior.sum(table_ + origin(index)), totals_[index]);
      }
      normalizers_[index] = normalizer;
      totals_[index] = 0;
      if (normalizer > 0) enter(index);
    }
    survivors_.advance();
  }

  /// Runs the first stage, publishes its marks, and drops the windows that they make OpenCV skip.
  __device__ __forceinline__ void run_first_stage() {
    const cascade::Gate gate = job_.model.gates[0];
    vote(gate.stage);
    survivors_.for_each([&](int index, int slot) {
      if (!passes(gate, index, slot)) normalizers_[index] = kMarked;
    });
    __syncthreads();
    const int rows = used_positions().height;
    for (int row = BlockTeam::warp(); row < rows; row += BlockTeam::warps()) {
      const float* states = normalizers_ + row * kTileColumns;
      const uint64_t low = __ballot_sync(kWholeWarp, states[WarpTeam::rank()] == kMarked);
      const uint64_t high =
          __ballot_sync(kWholeWarp, states[kWarpSize + WarpTeam::rank()] == kMarked);
      const uint64_t marks = high << kWarpSize | low;
      if (WarpTeam::rank() == 0) {
        marks_of_row(job_, level(), corner_.y + row)[corner_.x / kTileColumns] = marks;
      }
      for (int column = WarpTeam::rank(); column < kTileColumns; column += kWarpSize) {
        const int run = run_before(marks, column);
        const bool surely_skipped = run < column && run % 2 != 0;
        if (states[column] > 0 && !surely_skipped) enter(row * kTileColumns + column);
      }
    }
    survivors_.advance();
  }

  /// Runs stages while they keep the block busy, and leaves the rest to `launch_finish`.
  __device__ __forceinline__ void run_later_stages() {
    bool may_hand_over = job_.straggler_capacity > 0;
    for (int stage = 1; stage < job_.model.stage_count && survivors_.rows() > 0; ++stage) {
      const cascade::Gate gate = job_.model.gates[stage];
      if (may_hand_over && (survivors_.count() <= job_.handover_windows ||
                            gate.stage.first_tree >= job_.handover_trees)) {
        may_hand_over = false;
        survivors_.keep_if([&](int index, int) { return !hand_over(index, stage); });
        if (survivors_.rows() == 0) return;
      }
      vote(gate.stage);
      survivors_.keep_if([&](int index, int slot) { return passes(gate, index, slot); });
    }
    survivors_.for_each([&](int index, int) { add_candidate(job_, position(index)); });
  }

 protected:
  /// In place of a normalizer, for a window that the first stage rejects.
  static constexpr float kMarked = -1;
  /// Rows that a warp takes through a tree at once, to share the cost of reading its node. More
  /// would spill registers.
  static constexpr int kRowsAtOnce = Node::kNeedsContrast ? 4 : 2;

  __device__ const DeviceLevel& level() const { return job_.levels[corner_.level]; }
  __device__ int capacity() const { return layout_.positions.height * kTileColumns; }
  __device__ cascade::Size used_positions() const {
    return {min(kTileColumns, level().positions.width - corner_.x),
            min(layout_.positions.height, level().positions.height - corner_.y)};
  }
  __device__ int origin(unsigned index) const {
    return layout_.origin(index % kTileColumns, index / kTileColumns);
  }
  __device__ cascade::Window window(int index) const {
    return {opaque(table_ + origin(index)), normalizers_[index]};
  }
  __device__ cascade::Candidate position(unsigned index) const {
    return {corner_.level, static_cast<uint16_t>(corner_.x + index % kTileColumns),
            static_cast<uint16_t>(corner_.y + index / kTileColumns)};
  }
  __device__ void enter(int index) const { survivors_.push(origin(index) % kWarpSize, index); }

  /// Totals a stage's votes. Warps get equal shares of all pairs of a tree and a group of rows, so
  /// that they all have work even when few rows are left.
  __device__ __forceinline__ void vote(const cascade::Stage& stage) const {
    const int pairs = ceil_div(survivors_.rows(), kRowsAtOnce) * stage.tree_count;
    const int share = ceil_div(pairs, BlockTeam::warps());
    const int last = min(pairs, (BlockTeam::warp() + 1) * share);
    int pair = BlockTeam::warp() * share;
    int row = pair / stage.tree_count * kRowsAtOnce;
    for (int first = pair % stage.tree_count; pair < last; first = 0, row += kRowsAtOnce) {
      const int trees = min(stage.tree_count - first, last - pair);
      vote_on_rows<kRowsAtOnce>(row, stage.first_tree + first, trees);
      pair += trees;
    }
    __syncthreads();
  }

  template <int kRows>
  __device__ __forceinline__ void vote_on_rows(int row, int first_tree, int trees) const {
    if constexpr (kRows > 1) {
      if (row + kRows > survivors_.rows()) return vote_on_rows<kRows - 1>(row, first_tree, trees);
    }
    cascade::Window windows[kRows];
    int totals[kRows] = {};
    // A lane whose list has ended goes through the motions on a window in its own bank.
    for (int i = 0; i < kRows; ++i) {
      windows[i] = window(survivors_.has(row + i) ? survivors_.at(row + i) : WarpTeam::rank());
    }
#pragma unroll 1
    for (int tree = first_tree; tree < first_tree + trees; ++tree) {
      classifier_.vote(tree, windows, totals);
    }
    for (int i = 0; i < kRows; ++i) {
      if (survivors_.has(row + i)) atomicAdd(&totals_[Survivors::slot(row + i)], totals[i]);
    }
  }

  /// Also clears the total for the next stage.
  __device__ __forceinline__ bool passes(const cascade::Gate& gate, int index, int slot) const {
    const int total = totals_[slot];
    totals_[slot] = 0;
    return classifier_.passes(gate, total, window(index));
  }

  __device__ bool hand_over(int index, int next_stage) const {
    const size_t slot = atomicAdd(&job_.counters->stragglers, 1);
    if (slot >= job_.straggler_capacity) return false;
    job_.stragglers[slot] = {position(index), normalizers_[index], next_stage};
    return true;
  }

  const Job& job_;
  Corner corner_;
  cascade::TableLayout layout_;
  cascade::Classifier<Node> classifier_;
  uint32_t* table_;
  float* normalizers_;  ///< by window
  int* totals_;         ///< by slot of `survivors_`
  Survivors survivors_;
};

/// `Scan` is a `TileScan`.
template <class Scan, bool kTableIsShared>
__global__ void __launch_bounds__(kMaxScanThreads, kTableIsShared ? 2 : 1)
    scan_tiles(const __grid_constant__ Job job) {
  extern __shared__ uint32_t shared[];
  const auto scan_tile = [&](int tile) {
    const Corner corner = job.tiles[tile];
    const Program& program = job.model.tile[job.levels[corner.level].step - 1];
    const size_t entries = max(job.model.tile[0].layout.entries, job.model.tile[1].layout.entries);
    uint32_t* table = kTableIsShared
                          ? shared + bookkeeping_bytes(program.layout.positions.height) / 4
                          : job.workspace + blockIdx.x * entries;
    Scan scan(job, corner, program, shared, table);
    scan.load();
    scan.run_first_stage();
    scan.run_later_stages();
  };
  if constexpr (kTableIsShared) {
    scan_tile(blockIdx.x);
  } else {
    for (int tile = blockIdx.x; tile < job.tile_count; tile += gridDim.x) {
      scan_tile(tile);
      __syncthreads();
    }
  }
}

inline LaunchShape scan_shape(const Job& job) {
  const DeviceModel& model = job.model;
  return {dim3(job.scan_blocks), dim3(job.scan_threads),
          std::max(scan_shared_bytes(model.tile[0].layout, model.fits_shared_memory),
                   scan_shared_bytes(model.tile[1].layout, model.fits_shared_memory))};
}

}  // namespace cudacam::cuda
