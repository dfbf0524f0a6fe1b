#include "cuda/cascade/plan.h"

#include <algorithm>
#include <cstring>
#include <functional>

namespace cudacam::cuda {
namespace {

using cascade::Model;
using cascade::Size;
using cascade::TableLayout;

constexpr int kLeastTileRows = 8;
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

/// The tallest tile that lets two blocks share a multiprocessor, or else that fits at all.
std::optional<TableLayout> fit_tile(const Model& model, int step, int most_rows,
                                    const DeviceLimits& limits) {
  constexpr int kReservedPerBlock = 1024;
  const int whole = limits.shared_bytes_per_block;
  for (const int budget : {whole / 2 - kReservedPerBlock, whole}) {
    for (int rows = most_rows; rows >= kLeastTileRows; --rows) {
      const TableLayout layout(model, {kTileColumns, rows}, step);
      if (scan_shared_bytes(layout, true) <= budget && layout.entries <= UINT16_MAX) return layout;
    }
  }
  return std::nullopt;
}

template <class Offset>
void add_program(const Model& model, const cascade::Ballot& ballot, Program& program,
                 Parcel& parcel) {
  using namespace cascade;
  if (model.kind == FeatureKind::Haar) {
    parcel.add(compile_nodes<HaarNode<Offset>>(model, ballot, program.layout), program.nodes);
  } else {
    parcel.add(compile_nodes<LbpNode<Offset>>(model, ballot, program.layout), program.nodes);
  }
}

void cover(int level, Size area, Size piece, std::vector<Corner>& corners) {
  for (int y = 0; y < area.height; y += piece.height) {
    for (int x = 0; x < area.width; x += piece.width) {
      corners.push_back(
          {static_cast<uint16_t>(level), static_cast<uint16_t>(x), static_cast<uint16_t>(y)});
    }
  }
}

}  // namespace

CascadePlan::CascadePlan(Stream& stream)
    : stream_(stream),
      model_(stream.device(), MemoryKind::Device),
      geometry_(stream.device(), MemoryKind::Device),
      pixels_(stream.device(), MemoryKind::Device),
      marks_(stream.device(), MemoryKind::Device),
      workspace_(stream.device(), MemoryKind::Device),
      counters_(stream.device(), MemoryKind::Device),
      stragglers_(stream.device(), MemoryKind::Device),
      candidates_(stream.device(), MemoryKind::Device),
      summary_(stream.device(), MemoryKind::Host) {}

void CascadePlan::set_model(const Model& model, const CascadeTuning& tuning) {
  const DeviceLimits& limits = stream_.device().limits();
  const std::optional<TableLayout> fitted[] = {fit_tile(model, 1, tuning.tile_rows[0], limits),
                                               fit_tile(model, 2, tuning.tile_rows[1], limits)};
  DeviceModel& device = job_.model;
  device = {};
  device.kind = model.kind;
  device.fits_shared_memory = fitted[0] && fitted[1];
  device.stage_count = static_cast<int>(model.stages.size());

  const cascade::Ballot ballot(model);
  device.only_stumps = ballot.only_stumps;
  Parcel parcel;
  parcel.add(ballot.gates, device.gates);
  parcel.add(ballot.branches, device.branches);
  for (int i = 0; i < 2; ++i) {
    const TableLayout unfitted(model, {kTileColumns, tuning.tile_rows[i]}, i + 1);
    device.tile[i].layout = device.fits_shared_memory ? fitted[i].value_or(unfitted) : unfitted;
    const auto add = device.fits_shared_memory ? add_program<uint16_t> : add_program<uint32_t>;
    add(model, ballot, device.tile[i], parcel);
  }
  if (device.fits_shared_memory) {
    device.window.layout = {model, {1, 1}, 1};
    add_program<uint16_t>(model, ballot, device.window, parcel);
  }
  parcel.send(stream_, model_);

  job_.scan_threads = tuning.scan_threads;
  job_.handover_windows = tuning.handover_windows;
  job_.handover_trees = tuning.handover_trees;
}

void CascadePlan::set_pyramid(const cascade::Pyramid& pyramid, const CascadeTuning& tuning) {
  if (pyramid.levels.empty()) return;
  std::vector<DeviceLevel> levels;
  std::vector<Corner> patches;
  size_t pixels = 0;
  size_t mark_words = 0;
  size_t positions = 0;
  for (const cascade::Level& level : pyramid.levels) {
    cover(levels.size(), level.size, kPatch, patches);
    const int pitch = round_up(level.size.width, 32);
    const int tiles_across = ceil_div(level.positions.width, kTileColumns);
    levels.push_back({level, pixels, pitch, mark_words, tiles_across});
    pixels += static_cast<size_t>(pitch) * level.size.height;
    mark_words += static_cast<size_t>(tiles_across) * level.positions.height;
    positions += static_cast<size_t>(level.positions.width) * level.positions.height;
  }
  const std::vector<Corner> tiles = list_tiles(pyramid);

  Parcel parcel;
  parcel.add(levels, job_.levels);
  parcel.add(pyramid.taps, job_.taps);
  parcel.add(patches, job_.patches);
  parcel.add(tiles, job_.tiles);
  parcel.send(stream_, geometry_);
  job_.patch_count = static_cast<int>(patches.size());
  job_.tile_count = static_cast<int>(tiles.size());
  job_.pixels = pixels_.reserve(pixels);
  job_.marks = marks_.reserve<uint64_t>(mark_words);
  reserve_lists(positions, mark_words, tuning);
  reserve_workspace();
}

/// Small levels come first: their tiles hold the most detail, and so take the longest.
std::vector<Corner> CascadePlan::list_tiles(const cascade::Pyramid& pyramid) const {
  std::vector<Corner> tiles;
  for (int i = static_cast<int>(pyramid.levels.size()) - 1; i >= 0; --i) {
    const cascade::Level& level = pyramid.levels[i];
    cover(i, level.positions, job_.model.tile[level.step - 1].layout.positions, tiles);
  }
  return tiles;
}

void CascadePlan::reserve_lists(size_t positions, size_t mark_words, const CascadeTuning& tuning) {
  job_.counters = counters_.reserve<Counters>(1);
  job_.summary = summary_.reserve<Summary>(1);
  job_.straggler_capacity =
      job_.model.fits_shared_memory ? ceil_div(positions, tuning.positions_per_straggler) : 0;
  job_.stragglers = stragglers_.reserve<Straggler>(job_.straggler_capacity);
  // At most one candidate in each row of a tile is withdrawn, so a full list is over the limit.
  job_.candidate_capacity = std::min(positions, CascadeReport::kMaxCandidates + 1 + mark_words);
  job_.candidates = candidates_.reserve<cascade::Candidate>(job_.candidate_capacity);
}

void CascadePlan::reserve_workspace() {
  job_.scan_blocks = job_.tile_count;
  if (job_.model.fits_shared_memory) return;
  const size_t entries =
      std::max(job_.model.tile[0].layout.entries, job_.model.tile[1].layout.entries);
  job_.scan_blocks = std::min({job_.tile_count, 2 * stream_.device().limits().multiprocessors,
                               static_cast<int>(kWorkspaceBytes / sizeof(uint32_t) / entries)});
  job_.workspace = workspace_.reserve<uint32_t>(entries * job_.scan_blocks);
}

}  // namespace cudacam::cuda
