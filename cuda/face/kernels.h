// The steps of a search, each one launch for a whole batch.
#pragma once

#include <cuda_fp16.h>

#include "cuda/face/weights.h"
#include "cuda/stream.h"

namespace cudacam::cuda {

struct Counters {
  int candidates;  ///< of the batch
  int faces;       ///< of the frame
};

/// In pinned memory, where the last kernel writes it.
struct FaceList {
  face::Face faces[face::kMaxFaces];
  int count;  ///< one more than fit, if there are too many
};

struct NetworkRun {
  face::Batch batch;
  __half* workspace;
  Counters* counters;
};

void launch_shrink(Stream& stream, const face::ColorReader& source, face::Shrinking shrinking,
                   const ImageView& target);

void launch_stem(Stream& stream, const NetworkRun& run, const face::Readers& readers,
                 const Word* words);
void launch_trunk(Stream& stream, const NetworkRun& run, bool large, const Word* words);
void launch_backbone(Stream& stream, const NetworkRun& run, int level, const Word* words);
void launch_neck(Stream& stream, const NetworkRun& run, int level, bool large, const Word* words);

/// Adds the batch's faces to the list, which the frame's first batch starts anew.
void launch_selection(Stream& stream, const NetworkRun& run, const face::HeadFilter* filters,
                      const face::Thresholds& thresholds, bool first_batch, FaceList* list);

}  // namespace cudacam::cuda
