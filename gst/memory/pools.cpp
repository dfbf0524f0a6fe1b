#include "gst/memory/pools.h"

#include <gst/video/video.h>

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "gst/memory/host_allocator.h"

namespace cudacam::gst {
namespace {

struct PoolConfig {
  explicit PoolConfig(GstBufferPool* pool) {
    const OwnedStructure config(gst_buffer_pool_get_config(pool));
    gst_buffer_pool_config_get_params(config.get(), nullptr, &buffer_size, &min_buffers, nullptr);
    gst_buffer_pool_config_get_allocator(config.get(), &allocator, nullptr);
  }

  guint buffer_size = 0;  ///< Upstream's CUDA pool corrects it to its own pitch.
  guint min_buffers = 0;
  GstAllocator* allocator = nullptr;  ///< The pool owns it. Null stands for the default.
};

/// The pool may be that of another cudacam element downstream.
bool posts_its_failures(GstBufferPool* pool) {
  return is_host_allocator(PoolConfig(pool).allocator);
}

/// Such a pool is no better than our own, and ends the process when memory runs out.
bool uses_the_plain_heap(GstBufferPool* pool) {
  const GType type = G_OBJECT_TYPE(pool);
  const GstAllocator* allocator = PoolConfig(pool).allocator;
  const ObjectRef<GstAllocator> heap(gst_allocator_find(GST_ALLOCATOR_SYSMEM));
  return (type == GST_TYPE_BUFFER_POOL || type == GST_TYPE_VIDEO_BUFFER_POOL) &&
         (!allocator || allocator == heap.get());
}

/// A pool that runs out of memory while it starts never frees the buffers that it had got by then.
void empty_on_disposal(GstBufferPool* pool) {
  const auto empty = [](gpointer, GObject* disposed) {
    GST_BUFFER_POOL_CLASS(g_type_class_peek(GST_TYPE_BUFFER_POOL))
        ->stop(GST_BUFFER_POOL_CAST(disposed));
  };
  g_object_weak_ref(G_OBJECT(pool), empty, nullptr);
}

/// Upstream's CUDA pool ignores its minimum, and would allocate while frames stream.
void fill(GstBufferPool* pool) {
  const guint least = PoolConfig(pool).min_buffers;
  std::vector<BufferRef> buffers(least);
  for (BufferRef& buffer : buffers) {
    GstBuffer* acquired = nullptr;
    const GstFlowReturn flow = gst_buffer_pool_acquire_buffer(pool, &acquired, nullptr);
    if (flow == GST_FLOW_FLUSHING) return;
    if (flow != GST_FLOW_OK) {
      throw Error(ErrorKind::Memory, "Cannot allocate ", least, " output frames of ",
                  PoolConfig(pool).buffer_size, " bytes: out of GPU memory");
    }
    buffer.reset(acquired);
  }
}

}  // namespace

Pools::Pools(GstBaseTransform* element, const Gpu* gpu, const std::shared_ptr<Backend>& backend,
             const std::shared_ptr<FirstError>& first_error, int frames_in_flight,
             bool passes_input_on)
    : element_(element),
      gpu_(gpu),
      input_allocator_(create_host_allocator(backend, first_error)),
      output_allocator_(create_host_allocator(backend, first_error)),
      frames_in_flight_(frames_in_flight),
      passes_input_on_(passes_input_on) {}

PoolRef Pools::create_pool(GstCaps* caps, const StreamFormat& format, GstAllocator* allocator,
                           guint min_buffers) const {
  // A video pool would give Bayer buffers a GstVideoMeta without planes, which breaks sources.
  PoolRef pool = format.on_device          ? gpu_->create_pool()
                 : format.image.is_bayer() ? PoolRef(gst_buffer_pool_new())
                                           : PoolRef(gst_video_buffer_pool_new());
  empty_on_disposal(pool.get());
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, format.default_size, min_buffers, 0);
  if (format.on_device) {
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  } else {
    gst_buffer_pool_config_set_allocator(config, allocator, nullptr);
  }
  if (!gst_buffer_pool_set_config(pool.get(), config)) {
    throw Error(ErrorKind::Memory, "Cannot set up a pool of ", format.default_size,
                "-byte frames in ", format.on_device ? "GPU" : "system", " memory");
  }
  return pool;
}

bool Pools::propose(GstQuery* query, guint slots_in_use) const {
  GstCaps* caps = nullptr;
  gboolean needs_pool = FALSE;
  gst_query_parse_allocation(query, &caps, &needs_pool);
  if (!caps || !gst_caps_is_fixed(caps)) return false;
  const StreamFormat format = parse_caps(caps);
  if (format.on_device && !gpu_) return false;

  // A camera cannot add buffers later, so it is told the most. One more is being received.
  const guint held = (format.on_device ? slots_in_use : frames_in_flight_) + 1;
  const guint min_buffers = held + (passes_input_on_ ? held_downstream_ : 0);
  const PoolRef pool =
      needs_pool ? create_pool(caps, format, input_allocator_.get(), min_buffers) : nullptr;
  gst_query_add_allocation_pool(query, pool.get(),
                                pool ? PoolConfig(pool.get()).buffer_size : format.default_size,
                                min_buffers, 0);
  if (!format.on_device) gst_query_add_allocation_param(query, input_allocator_.get(), nullptr);
  if (!passes_input_on_ || downstream_reads_video_meta_ || format.on_device) {
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  }
  return true;
}

PoolRef Pools::adopt_downstream_pool(GstQuery* query, GstCaps* caps, size_t size) const {
  GstBufferPool* offered = nullptr;
  guint offered_size = 0;
  guint least = 0;
  guint most = 0;
  gst_query_parse_nth_allocation_pool(query, 0, &offered, &offered_size, &least, &most);
  PoolRef pool(offered);
  // A bounded pool could block the streaming thread on buffers that our own frames hold.
  if (!pool || most != 0 || gst_buffer_pool_is_active(offered)) return nullptr;
  if (uses_the_plain_heap(offered)) return nullptr;

  GstStructure* config = gst_buffer_pool_get_config(offered);
  gst_buffer_pool_config_set_params(config, caps, std::max<size_t>(size, offered_size), least, 0);
  if (downstream_reads_video_meta_) {
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  }
  return gst_buffer_pool_set_config(offered, config) ? std::move(pool) : nullptr;
}

void Pools::decide(GstQuery* query, guint slots_in_use) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  const StreamFormat format = parse_caps(caps);
  if (gst_query_get_n_allocation_pools(query) == 0) {
    gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
  }
  gst_query_parse_nth_allocation_pool(query, 0, nullptr, nullptr, &held_downstream_, nullptr);
  downstream_reads_video_meta_ =
      gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);

  // The CPU can write into a sink's memory; the GPU needs pinned memory to download into.
  PoolRef pool = gpu_ || format.image.is_bayer()
                     ? nullptr
                     : adopt_downstream_pool(query, caps, format.default_size);
  // Allocating on a GPU stalls every stream, so that is done before the first frame.
  // Downstream's count, if it gives one, includes the frame that is being pushed.
  const guint min_buffers = gpu_ ? slots_in_use + std::max(held_downstream_, 1u) : 0;
  if (!pool) pool = create_pool(caps, format, output_allocator_.get(), min_buffers);
  gst_query_set_nth_allocation_pool(query, 0, pool.get(), PoolConfig(pool.get()).buffer_size,
                                    min_buffers, 0);
}

GstFlowReturn Pools::acquire_output(BufferRef& buffer) const {
  const PoolRef pool(gst_base_transform_get_buffer_pool(element_));
  if (!pool) return GST_FLOW_NOT_NEGOTIATED;
  GstBuffer* acquired = nullptr;
  // Activated here, so that an element that passes its input on allocates nothing.
  const bool was_active = gst_buffer_pool_is_active(pool.get());
  const bool is_active = was_active || gst_buffer_pool_set_active(pool.get(), TRUE);
  if (is_active && !was_active && gpu_ && !posts_its_failures(pool.get())) fill(pool.get());
  const GstFlowReturn flow =
      is_active ? gst_buffer_pool_acquire_buffer(pool.get(), &acquired, nullptr) : GST_FLOW_ERROR;
  buffer.reset(acquired);
  if (flow == GST_FLOW_OK || flow == GST_FLOW_FLUSHING) return flow;
  if (posts_its_failures(pool.get())) return GST_FLOW_ERROR;
  throw Error(ErrorKind::Memory, "Cannot allocate an output frame of ",
              PoolConfig(pool.get()).buffer_size, " bytes: out of ",
              gpu_ ? "GPU memory" : "memory");
}

}  // namespace cudacam::gst
