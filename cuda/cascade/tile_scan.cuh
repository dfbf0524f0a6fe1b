// One block's work on one tile of window positions.
#pragma once

#include <algorithm>

#include "cuda/cascade/survivors.cuh"
#include "cuda/cascade/tile.cuh"
#include "cuda/cascade/voters.cuh"

namespace cudacam::cuda {

/// The whole block calls each public function.
template <class Voter>
class TileScan {
 public:
  using Node = Voter::Node;
  using Code = Voter::Code;
  static constexpr bool kTableIsShared = Voter::kTableIsShared;
  static constexpr int kMaxThreads = Voter::kMaxThreads;

  __device__ TileScan(const ScanParams& params, const Code& code, int tile, uint8_t* shared)
      : params_(params),
        shared_(shared),
        warp_(uniform(threadIdx.x / kWarpSize)),
        tile_(params, tile, shared),
        voter_(params.model, tile_.program(), code),
        survivors_(shared, tile_.program().memory) {}

  /// Runs the first stage on every window, and enters those that are left.
  __device__ __forceinline__ void run_first_stage() {
    for (int i = threadIdx.x; i < params_.sharing.rows_in_parts * kWarpSize; i += blockDim.x) {
      totals()[i] = 0;
    }
    tile_.build_tables();
    const Size size{tile_.size().width, uniform(tile_.size().height)};
    uint64_t* marks = tile_.marks();
    for (int row = warp_ * kFirstRows; row < size.height; row += warp_count() * kFirstRows) {
      run_first_stage(size, row, marks);
    }
    survivors_.advance();
  }

  /// A thread takes each window while that keeps enough lanes busy, and then a warp does.
  __device__ __forceinline__ void run_later_stages() {
    int stage = 1;
    for (; stage < params_.model.stage_count && voter_.is_early(stage) && fills_warps(); ++stage) {
      run_early_stage(stage);
    }
    LateSurvivors late_survivors(shared_ + tile_.program().memory.totals);
    for (int row = warp_; row - warp_ < survivors_.rows(); row += warp_count()) {
      const int origin = survivors_.has(row) ? survivors_.at(row) : lane();
      if (passes_late_stages(late_survivors, stage, origin, survivors_.has(row)))
        tile_.accept(origin);
    }
  }

 protected:
  static constexpr int kHalves = kTileColumns / kWarpSize;
  /// Rows of the tile that a warp takes through the first stage at once.
  static constexpr int kFirstRows = ceil_div(Voter::kMostWindows, kHalves);

  __device__ uint32_t* totals() const {
    return reinterpret_cast<uint32_t*>(shared_ + tile_.program().memory.totals);
  }

  /// Clears `alive` for those of a thread's windows that a stage rejects.
  template <int kCount>
  __device__ __forceinline__ void judge(int index, const int (&origins)[kCount],
                                        const uint32_t (&votes)[kCount],
                                        bool (&alive)[kCount]) const {
    const DeviceStage& stage = voter_.stage(index);
    unsigned open = 0;
    for (int i = 0; i < kCount; ++i) {
      const int total = stage.first_total + votes[i];
      alive[i] &= total >= stage.reject_below;
      if (alive[i] && total < stage.accept_from) open |= 1 << i;
    }
    if (open == 0) return;

    const cascade::Classifier<Node> classifier{static_cast<const Node*>(tile_.program().nodes),
                                               params_.model.branches};
    unsigned rejected = 0;
    int queue[kCount];
    for (int i = 0; i < kCount; ++i) queue[i] = origins[i];
    // Shifting the queue keeps it in registers, with one copy of this rare code.
#pragma unroll 1
    for (unsigned bit = 1; bit <= open; bit *= 2) {
      if ((open & bit) != 0 &&
          !classifier.passes_exactly(params_.model.quantized_stages[index].source,
                                     tile_.window(queue[0]))) {
        rejected |= bit;
      }
      for (int i = 1; i < kCount; ++i) queue[i - 1] = queue[i];
    }
    for (int i = 0; i < kCount; ++i) alive[i] &= (rejected >> i & 1) == 0;
  }

  __device__ __forceinline__ void run_first_stage(Size size, int first_row, uint64_t* marks) const {
    constexpr int kCount = kFirstRows * kHalves;
    const cascade::Interior interior(tile_.program().layout);
    int origins[kCount];
    Window windows[kCount];
    bool entered[kCount];
    bool any_entered = false;
    for (int i = 0; i < kCount; ++i) {
      const int column = i % kHalves * kWarpSize + lane();
      const int row = first_row + i / kHalves;
      entered[i] = column < size.width && row < size.height;
      origins[i] = tile_.origin(column, row);
      windows[i] = {tile_.table_at(origins[i]), 0};
      if (Node::kNeedsContrast && entered[i]) {
        windows[i].normalizer = tile_.measure_contrast(interior, origins[i], row);
        entered[i] = windows[i].normalizer > 0;
      }
      any_entered |= entered[i];
    }
    uint32_t votes[kCount] = {};
    if (__any_sync(kWholeWarp, any_entered))
      voter_.template vote_early<kCount>(0, kWholeStage, windows, votes);
    bool alive[kCount];
    for (int i = 0; i < kCount; ++i) alive[i] = entered[i];
    judge(0, origins, votes, alive);

    for (int i = 0, row = first_row; i < kCount; i += kHalves, ++row) {
      const auto marked = [&](int j) { return __ballot_sync(kWholeWarp, entered[j] && !alive[j]); };
      const uint64_t row_marks = uint64_t{marked(i + 1)} << kWarpSize | marked(i);
      if (lane() == 0 && row < size.height) marks[row] = row_marks;
      const uint64_t skipped = surely_skipped(row_marks) >> lane();
      alive[i] &= (skipped & 1) == 0;
      alive[i + 1] &= (skipped >> kWarpSize & 1) == 0;
      survivors_.push<kHalves>(origins[i] & (kWarpSize - 1), origins + i, alive + i);
    }
  }

  __device__ bool fills_warps() const {
    const int count = survivors_.count();
    return count > params_.sharing.windows &&
           100 * count > params_.sharing.fill_percent * kWarpSize * survivors_.rows();
  }

  /// A lane whose list has ended goes through the motions at the first origin in its bank.
  __device__ __forceinline__ void run_early_stage(int stage) {
    constexpr int kMost = Voter::kMostWindows;
    static_assert(kMost - 1 <= TileMemory::kSpareRows);
    const bool in_parts = survivors_.rows() <= params_.sharing.rows_in_parts;
    const int team = in_parts ? warp_ / kParts : warp_;
    const int teams = in_parts ? warp_count() / kParts : warp_count();
    const int share =
        max(small_quotient(survivors_.rows() - 1, teams) + 1, params_.sharing.rows_per_warp);
    const int end = min(survivors_.rows(), (team + 1) * share);
    for (int row = team * share; row < end; row += kMost) {
      int origins[kMost];
      bool alive[kMost];
      for (int i = 0; i < kMost; ++i) {
        const int listed = survivors_.at(row + i);
        alive[i] = row + i < end && survivors_.has(row + i);
        origins[i] = alive[i] ? listed : lane();
      }
      uint32_t votes[kMost] = {};
      vote_on_rows<kMost>(stage, in_parts ? warp_ % kParts : kWholeStage, end - row, origins,
                          votes);
      if (in_parts) {
        for (int i = 0; i < kMost && row + i < end; ++i) {
          atomicAdd(&totals()[(row + i) * kWarpSize + lane()], votes[i]);
        }
      } else {
        judge(stage, origins, votes, alive);
        survivors_.push<kMost>(lane(), origins, alive);
      }
    }
    if (in_parts) judge_totals(stage);
    survivors_.advance();
  }

  __device__ __forceinline__ void judge_totals(int stage) const {
    __syncthreads();
    for (int row = warp_; row < survivors_.rows(); row += warp_count()) {
      uint32_t& total = totals()[row * kWarpSize + lane()];
      const int origins[] = {survivors_.at(row)};
      bool alive[] = {survivors_.has(row)};
      judge(stage, origins, {total}, alive);
      total = 0;
      survivors_.push<1>(lane(), origins, alive);
    }
  }

  template <int kRows>
  __device__ __forceinline__ void vote_on_rows(int stage, int part, int rows, const int* origins,
                                               uint32_t* votes) const {
    if constexpr (kRows > 1) {
      if (rows < kRows) return vote_on_rows<kRows - 1>(stage, part, rows, origins, votes);
    }
    Window windows[kRows];
    for (int i = 0; i < kRows; ++i) windows[i] = tile_.window(origins[i]);
    voter_.template vote_early<kRows>(stage, part, windows, votes);
  }

  /// Each thread brings one window, or none.
  __device__ __forceinline__ bool passes_late_stages(LateSurvivors& late_survivors, int stage,
                                                     int origin, bool has_window) const {
    const LateSurvivors::Entry own{tile_.address(origin), tile_.normalizer(origin)};
    bool alive[] = {has_window};
    for (; stage < params_.model.stage_count; ++stage) {
      const int count = late_survivors.open(alive[0], own);
      vote_late(late_survivors, count, voter_.stage(stage));
      const uint32_t votes = late_survivors.close(alive[0]);
      if (count == 0) break;
      if (alive[0]) judge(stage, {origin}, {votes}, alive);
    }
    return alive[0];
  }

  /// A warp keeps one round of the stage in its registers, for a share of the windows.
  __device__ __forceinline__ void vote_late(const LateSurvivors& late_survivors, int count,
                                            const DeviceStage& stage) const {
    const int rounds = (stage.node_count + kWarpSize - 1U) / kWarpSize;
    const int least = params_.sharing.windows_per_warp;
    // Most warps have no task, and can tell without dividing.
    if (warp_ * least >= rounds * (count + least - 1)) return;
    const int shares = max(small_quotient(warp_count(), rounds), 1);
    const int share = min(max(small_quotient(count - 1, shares) + 1, least), kWarpSize);
    for (int task = warp_;; task += warp_count()) {
      const int turn = small_quotient(task, rounds);
      const int first = turn * share;
      const int windows = min(share, count - first);
      if (windows <= 0) break;
      const auto vote = voter_.round(stage, task - turn * rounds);
      uint32_t votes = 0;
#pragma unroll(Node::kNeedsContrast&& kHasSpareRegisters ? 2 : 1)
      for (int i = 0; i < windows; ++i) {
        const LateSurvivors::Entry entry = late_survivors[first + i];
        // Without `opaque`, nvcc 13.0 never finishes compiling the LBP kernel.
        const uint32_t own = vote({tile_.pointer(opaque(entry.address)), entry.normalizer});
        const uint32_t sum = cg::reduce(this_warp(), own, cg::plus<uint32_t>());
        if (i == lane()) votes = sum;
      }
      if (lane() < windows) late_survivors.add_votes(first + lane(), votes);
    }
  }

  const ScanParams& params_;
  uint8_t* shared_;
  int warp_;
  Tile<Node, kTableIsShared> tile_;
  Voter voter_;
  Survivors survivors_;
};

/// `Scan` is a `TileScan`.
template <class Scan>
__global__ void __launch_bounds__(Scan::kMaxThreads, 1)
    scan_tiles(const __grid_constant__ ScanParams params,
               const __grid_constant__ typename Scan::Code code) {
  extern __shared__ uint4 shared[];
  for (int tile = blockIdx.x; tile < params.tile_count; tile += gridDim.x) {
    Scan scan(params, code, tile, reinterpret_cast<uint8_t*>(shared));
    scan.run_first_stage();
    scan.run_later_stages();
    // Only blocks that have a part of the workspace take more than one tile.
    if constexpr (Scan::kTableIsShared) return;
    __syncthreads();
  }
}

template <class Scan>
void launch_tiles(Stream& stream, const ScanParams& params, const typename Scan::Code& code) {
  launch(stream, scan_tiles<Scan>,
         {dim3(params.scan_blocks), dim3(std::min(params.scan_threads, Scan::kMaxThreads)),
          params.scan_shared_bytes},
         params, code);
}

}  // namespace cudacam::cuda
