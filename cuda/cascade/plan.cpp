#include "cuda/cascade/plan.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace cudacam::cuda {
namespace {

constexpr size_t kWorkspaceBytes = size_t{64} << 20;
/// A frame of faces has a few thousand. Room for the limit would be half of a detector's memory.
constexpr size_t kUsualCandidates = size_t{4} * Summary::kCapacity;

/// For sizes that change with every frame when regions are searched, so that none allocates.
template <class T>
size_t with_room_to_spare(size_t count) {
  constexpr size_t kLeastBytes = size_t{512} << 10;
  return std::max(std::bit_ceil(count), kLeastBytes / sizeof(T));
}

/// Gathers arrays, to send them to the device in one allocation and one copy.
class TableUpload {
 public:
  /// `send` will point `address` at the device's copy.
  template <class T, class Pointer>
  void add(const std::vector<T>& array, Pointer& address) {
    const size_t offset = round_up(bytes_.size(), kBlockAlignment);
    const auto bytes = std::as_bytes(std::span(array));
    bytes_.resize(offset);
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    pointer_updates_.emplace_back([&address, offset](const uint8_t* base) {
      address = reinterpret_cast<const T*>(base + offset);
    });
  }

  void send(Stream& stream, Scratch& memory) const {
    uint8_t* base = memory.reserve(with_room_to_spare<uint8_t>(bytes_.size()));
    // Pageable memory has been read by the time that this returns.
    stream.copy_bytes(base, bytes_.data(), bytes_.size(), "send the detector's tables to the GPU");
    for (const auto& update : pointer_updates_) update(base);
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::function<void(const uint8_t*)>> pointer_updates_;
};

}  // namespace

void CascadePlan::set_model(const std::shared_ptr<const cascade::Model>& source,
                            const CascadeTuning& tuning) {
  using namespace cascade;
  const Model& model = *source;
  tiling_ = Tiling(model, tuning, stream_.device().limits());
  compiled_ = compile({source,
                       {tiling_.layout(1), tiling_.layout(2)},
                       tuning.compile && tiling_.fits_shared_memory()});
  const CompiledModel& compiled = *compiled_;
  const QuantizedModel& quantized = compiled.quantized;

  DeviceModel& device = params_.model;
  device.voter = compiled.voter;
  device.stage_count = static_cast<int>(model.stages.size());
  device.early = compiled.early.get();
  TableUpload upload;
  upload.add(compiled.stages, device.stages);
  upload.add(quantized.stages, device.quantized_stages);
  upload.add(compiled.left_codes, device.left_codes);
  upload.add(quantized.branches, device.branches);
  for (int step = 1; step <= 2; ++step) {
    Program& program = device.programs[step - 1];
    program.layout = tiling_.layout(step);
    program.row_pitch = program.layout.origin(0, 1);
    program.row_reciprocal = UINT32_MAX / program.row_pitch + 1;
    program.memory = tiling_.memory(step);
    upload.add(compiled.rounds[step - 1], program.rounds);
    upload.add(compiled.stumps[step - 1], program.stumps);
    if (model.kind == FeatureKind::Haar) {
      upload.add(compile_nodes<HaarNode>(model, quantized, program.layout), program.nodes);
    } else {
      upload.add(compile_nodes<LbpNode>(model, quantized, program.layout), program.nodes);
    }
  }
  upload.send(stream_, model_);

  params_.scan_threads = tiling_.threads();
  params_.scan_shared_bytes = std::max(tiling_.memory(1).end, tiling_.memory(2).end);
  params_.sharing = tuning.sharing;
}

void CascadePlan::set_levels(const cascade::LevelSet& level_set) {
  if (level_set.levels.empty()) return;
  std::vector<DeviceLevel> levels;
  size_t stacks = 0;
  size_t mark_words = 0;
  size_t positions = 0;
  for (const cascade::Level& level : level_set.levels) {
    const int pitch = round_up(level.size.width, 8);
    levels.push_back({level, pitch, stacks, mark_words});
    stacks += static_cast<size_t>(pitch) * ceil_div(level.size.height, kStackRows);
    const size_t rows = level.positions.height;
    mark_words += ceil_div(level.positions.width, kTileColumns) * rows;
    positions += level.positions.width * rows;
  }
  const std::vector<Patch> patches = list_patches(levels);
  const std::vector<Corner> tiles = tiling_.list_tiles(level_set);

  TableUpload upload;
  upload.add(levels, params_.levels);
  upload.add(level_set.taps, params_.taps);
  upload.add(patches, params_.patches);
  upload.add(tiles, params_.tiles);
  upload.send(stream_, geometry_);
  params_.patch_count = static_cast<int>(patches.size());
  params_.tile_count = static_cast<int>(tiles.size());
  params_.stacks = stacks_.reserve<uint32_t>(stacks);
  mark_words = with_room_to_spare<uint64_t>(mark_words);
  params_.marks = marks_.reserve<uint64_t>(mark_words);
  reserve_lists(positions, mark_words);
  reserve_workspace();
}

void CascadePlan::reserve_lists(size_t positions, size_t mark_words) {
  params_.device_summary = device_summary_.reserve<DeviceSummary>(1);
  params_.summary = summary_.reserve<Summary>(1);
  // At most one candidate in each row of a tile is withdrawn, so a full list is over the limit.
  most_candidates_ = std::min(positions, CascadeDetector::kMaxCandidates + 1 + mark_words);
  reserve_candidates();
}

void CascadePlan::reserve_candidates() {
  params_.candidate_capacity =
      has_flooded_ ? most_candidates_ : std::min(most_candidates_, kUsualCandidates);
  params_.candidates = candidates_.reserve<cascade::Candidate>(params_.candidate_capacity);
}

bool CascadePlan::lengthen_full_list() {
  const size_t capacity = params_.candidate_capacity;
  if (params_.summary->candidate_count < capacity || capacity == most_candidates_) return false;
  has_flooded_ = true;
  reserve_candidates();
  return true;
}

void CascadePlan::reserve_workspace() {
  params_.scan_blocks = params_.tile_count;
  params_.workspace = nullptr;
  if (tiling_.fits_shared_memory()) return;
  params_.workspace_entries = table_entries(tiling_.layout(2));
  const size_t table_bytes = params_.workspace_entries * sizeof(uint32_t);
  params_.scan_blocks = std::min({params_.tile_count, tiling_.resident_blocks(),
                                  static_cast<int>(kWorkspaceBytes / table_bytes)});
  params_.workspace = workspace_.reserve<uint32_t>(params_.workspace_entries * params_.scan_blocks);
  // Lanes without a window read entries that no tile may have written.
  stream_.clear_bytes(params_.workspace, table_bytes * params_.scan_blocks,
                      "clear the detector's tables");
}

}  // namespace cudacam::cuda
