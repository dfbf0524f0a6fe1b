// One frame's work, as `RawConverter` hands it to a back end.
#pragma once

#include "core/bayer/raw_plan.h"

namespace cudacam {

/// The part of the input that the crop leaves.
struct SensorImage {
  /// A packed row cannot start at just any sample, so this starts `left` samples too early.
  ImageView view;
  int left = 0;
};

/// A frame's own small results, in device memory.
struct WorkingMemory {
  Measurements measurements;
  BlockTable blocks;
  ShadingGrid shading;
  unsigned finished_blocks;  ///< of the GPU's kernel that sums
};

struct RawFrame {
  SensorImage mosaic;
  int most_rows = 0;  ///< of the frames that this may be a band of
  ImageView picture;  ///< which `plan` writes
  BayerPlan plan;
  Transfer transfer = Transfer::None;
  bool gathers_statistics = false;
  /// Automatic white balance without a raw stage.
  bool balances = false;
  BalanceStep balance_step = {};

  // The pointers are set if any step needs them.
  WorkingMemory* working = nullptr;
  Measurements* reported = nullptr;  ///< in host memory
  Scene* scene = nullptr;
  bool continues_scene = false;

  // The rest is for the raw stage.
  bool has_raw_stage = false;
  RawPlan raw = {};
  std::shared_ptr<const RawTables> tables = {};
  CellHistory previous = {};  ///< empty unless temporal denoising can go on from it
  CellHistory next = {};      ///< empty unless the plan cleans
  /// A float for each sample of each cell, in rows of whole multiples of the history's pitch.
  Plane prepared = {};
};

}  // namespace cudacam
