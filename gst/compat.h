// Everything that differs between GStreamer 1.22 and 1.28.
#pragma once

#include <gst/gst.h>

#include "core/image.h"

#if CUDACAM_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif
#if CUDACAM_HAVE_CUDA
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>
#endif

namespace cudacam::gst {

/// Adds object-detection metadata, which exists from 1.24 on.
inline void add_detection_analytics([[maybe_unused]] GstBuffer* buffer,
                                    [[maybe_unused]] GQuark label,
                                    [[maybe_unused]] const Rect& box) {
#if CUDACAM_HAVE_ANALYTICS
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(buffer);
  if (!meta) meta = gst_buffer_add_analytics_relation_meta(buffer);
  // A cascade accepts or rejects; it has no confidence to report.
  gst_analytics_relation_meta_add_od_mtd(meta, label, box.x, box.y, box.width, box.height, 1.0F,
                                         nullptr);
#endif
}

#if CUDACAM_HAVE_CUDA
inline void prepare_cuda_allocator() {
#if !GST_CHECK_VERSION(1, 24, 0)
  gst_cuda_memory_init_once();
#endif
}

/// The stream on which others may still be using the memory.
inline CUstream stream_of([[maybe_unused]] GstCudaMemory* memory) {
#if GST_CHECK_VERSION(1, 24, 0)
  if (GstCudaStream* stream = gst_cuda_memory_get_stream(memory)) {
    return gst_cuda_stream_get_handle(stream);
  }
#endif
  return CU_STREAM_LEGACY;
}
#endif

}  // namespace cudacam::gst
