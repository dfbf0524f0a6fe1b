#include "cuda/cascade/plan.h"

#include <algorithm>
#include <functional>

namespace cudacam::cuda {
namespace {

constexpr size_t kWorkspaceBytes = size_t{64} << 20;

/// Gathers arrays, to send them to the device in one allocation and one copy.
class Parcel {
 public:
  /// `send` will point `address` at the device's copy.
  template <class T, class Pointer>
  void add(const std::vector<T>& array, Pointer& address) {
    const size_t offset = round_up(bytes_.size(), kBlockAlignment);
    const auto bytes = std::as_bytes(std::span(array));
    bytes_.resize(offset);
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    addressees_.emplace_back([&address, offset](const uint8_t* base) {
      address = reinterpret_cast<const T*>(base + offset);
    });
  }

  void send(Stream& stream, Scratch& memory) const {
    uint8_t* base = memory.reserve(bytes_.size());
    const ContextScope scope(stream.context());
    // Pageable memory has been read by the time that this returns.
    check(cudaMemcpyAsync(base, bytes_.data(), bytes_.size(), cudaMemcpyHostToDevice,
                          stream.handle()),
          "send the detector's tables to the GPU");
    for (const auto& tell : addressees_) tell(base);
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::function<void(const uint8_t*)>> addressees_;
};

}  // namespace

CascadePlan::CascadePlan(Stream& stream)
    : stream_(stream),
      model_(stream.device(), MemoryKind::Device),
      geometry_(stream.device(), MemoryKind::Device),
      stacks_(stream.device(), MemoryKind::Device),
      marks_(stream.device(), MemoryKind::Device),
      workspace_(stream.device(), MemoryKind::Device),
      tally_(stream.device(), MemoryKind::Device),
      candidates_(stream.device(), MemoryKind::Device),
      summary_(stream.device(), MemoryKind::Host) {}

void CascadePlan::set_model(const std::shared_ptr<const cascade::Model>& source,
                            const CascadeTuning& tuning) {
  using namespace cascade;
  const Model& model = *source;
  tiling_ = Tiling(model, tuning, stream_.device().limits());
  compiled_ =
      stream_.device().model_compiler().compile({source,
                                                 {tiling_.layout(1), tiling_.layout(2)},
                                                 tuning.compile && tiling_.fits_shared_memory()});
  const CompiledModel& compiled = *compiled_;
  const Ballot& ballot = compiled.ballot;

  DeviceModel& device = job_.model;
  device.voter = compiled.voter;
  device.stage_count = static_cast<int>(model.stages.size());
  device.early = compiled.early.get();
  Parcel parcel;
  parcel.add(compiled.stages, device.stages);
  parcel.add(ballot.gates, device.gates);
  parcel.add(compiled.left_codes, device.left_codes);
  parcel.add(ballot.branches, device.branches);
  for (int step = 1; step <= 2; ++step) {
    Program& program = device.programs[step - 1];
    program.layout = tiling_.layout(step);
    program.row_pitch = program.layout.origin(0, 1);
    program.row_reciprocal = UINT32_MAX / program.row_pitch + 1;
    program.memory = tiling_.memory(step);
    parcel.add(compiled.rounds[step - 1], program.rounds);
    parcel.add(compiled.stumps[step - 1], program.stumps);
    if (model.kind == FeatureKind::Haar) {
      parcel.add(compile_nodes<HaarNode>(model, ballot, program.layout), program.nodes);
    } else {
      parcel.add(compile_nodes<LbpNode>(model, ballot, program.layout), program.nodes);
    }
  }
  parcel.send(stream_, model_);

  job_.scan_threads = tiling_.threads();
  job_.scan_shared_bytes = std::max(tiling_.memory(1).end, tiling_.memory(2).end);
  job_.handover = tuning.handover;
}

void CascadePlan::set_pyramid(const cascade::Pyramid& pyramid) {
  if (pyramid.levels.empty()) return;
  std::vector<DeviceLevel> levels;
  size_t stacks = 0;
  size_t mark_words = 0;
  size_t positions = 0;
  for (const cascade::Level& level : pyramid.levels) {
    const int pitch = round_up(level.size.width, 8);
    levels.push_back({level, pitch, stacks, mark_words});
    stacks += static_cast<size_t>(pitch) * ceil_div(level.size.height, kStackRows);
    const size_t rows = level.positions.height;
    mark_words += ceil_div(level.positions.width, kTileColumns) * rows;
    positions += level.positions.width * rows;
  }
  const std::vector<Patch> patches = list_patches(levels);
  const std::vector<Corner> tiles = tiling_.list_tiles(pyramid);

  Parcel parcel;
  parcel.add(levels, job_.levels);
  parcel.add(pyramid.taps, job_.taps);
  parcel.add(patches, job_.patches);
  parcel.add(tiles, job_.tiles);
  parcel.send(stream_, geometry_);
  job_.patch_count = static_cast<int>(patches.size());
  job_.tile_count = static_cast<int>(tiles.size());
  job_.stacks = stacks_.reserve<uint32_t>(stacks);
  job_.marks = marks_.reserve<uint64_t>(mark_words);
  reserve_lists(positions, mark_words);
  reserve_workspace();
}

void CascadePlan::reserve_lists(size_t positions, size_t mark_words) {
  job_.tally = tally_.reserve<Tally>(1);
  job_.summary = summary_.reserve<Summary>(1);
  // At most one candidate in each row of a tile is withdrawn, so a full list is over the limit.
  job_.candidate_capacity = std::min(positions, CascadeReport::kMaxCandidates + 1 + mark_words);
  job_.candidates = candidates_.reserve<cascade::Candidate>(job_.candidate_capacity);
}

void CascadePlan::reserve_workspace() {
  job_.scan_blocks = job_.tile_count;
  job_.workspace = nullptr;
  if (tiling_.fits_shared_memory()) return;
  job_.workspace_entries = table_entries(tiling_.layout(2));
  const size_t table_bytes = job_.workspace_entries * sizeof(uint32_t);
  job_.scan_blocks = std::min({job_.tile_count, tiling_.resident_blocks(),
                               static_cast<int>(kWorkspaceBytes / table_bytes)});
  job_.workspace = workspace_.reserve<uint32_t>(job_.workspace_entries * job_.scan_blocks);
  // Lanes without a window read entries that no tile may have written.
  const ContextScope scope(stream_.context());
  check(cudaMemsetAsync(job_.workspace, 0, table_bytes * job_.scan_blocks, stream_.handle()),
        "clear the detector's tables");
}

}  // namespace cudacam::cuda
