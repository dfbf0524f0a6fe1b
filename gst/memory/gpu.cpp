#include "gst/memory/gpu.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/error.h"
#include "cuda/stream.h"

namespace cudacam::gst {
namespace {

using ContextRef = ObjectRef<GstCudaContext>;

void require_usable(int device_id) {
  // This comes first: upstream aborts without a driver, and 1.22 hangs after a failed cuInit.
  cuda::require_usable_device(std::max(device_id, 0));
  if (!gst_cuda_load_library()) {
    throw Error(ErrorKind::Device, "GStreamer cannot load the NVIDIA driver's library");
  }
}

ContextRef accept(GstElement* element, GstContext* offer, int device_id) {
  GstCudaContext* context = nullptr;
  if (offer) gst_cuda_handle_set_context(element, offer, device_id, &context);
  return ContextRef(context);
}

ContextRef context_from_application(GstElement* element, int device_id) {
  const MiniObjectRef<GstContext> offer(gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE));
  return accept(element, offer.get(), device_id);
}

ContextRef context_from_peer(GstElement* element, const char* pad_name, int device_id) {
  const ObjectRef<GstPad> pad(gst_element_get_static_pad(element, pad_name));
  const MiniObjectRef<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
  GstContext* offer = nullptr;
  if (gst_pad_peer_query(pad.get(), query.get())) gst_query_parse_context(query.get(), &offer);
  return accept(element, offer, device_id);
}

/// A context costs hundreds of megabytes, and the GPU runs only one at a time.
ContextRef context_of_process(int device_id) {
  static std::mutex mutex;
  static std::map<int, GWeakRef> contexts;
  const std::scoped_lock lock(mutex);
  GWeakRef& shared = contexts[device_id];
  ContextRef context(static_cast<GstCudaContext*>(g_weak_ref_get(&shared)));
  if (!context) context.reset(gst_cuda_context_new(device_id));
  if (!context) {
    throw Error(ErrorKind::Device, "Cannot create a CUDA context on GPU ", device_id,
                ", which may be full or reserved by another process");
  }
  g_weak_ref_set(&shared, context.get());
  return context;
}

/// The steps of gst_cuda_ensure_element_context, which would end by making a context of its own.
ContextRef find_context(GstElement* element, int device_id) {
  if (ContextRef context = context_from_application(element, device_id)) return context;
  for (const char* pad_name : {"src", "sink"}) {
    if (ContextRef context = context_from_peer(element, pad_name, device_id)) return context;
  }
  gst_element_post_message(
      element, gst_message_new_need_context(GST_OBJECT(element), GST_CUDA_CONTEXT_TYPE));
  if (ContextRef context = context_from_application(element, device_id)) return context;

  ContextRef context = context_of_process(std::max(device_id, 0));
  GstContext* announcement = gst_context_new_cuda_context(context.get());
  gst_element_set_context(element, announcement);
  gst_element_post_message(element,
                           gst_message_new_have_context(GST_OBJECT(element), announcement));
  return context;
}

/// The stream on which others may still be using the memory.
CUstream stream_of([[maybe_unused]] GstCudaMemory* memory) {
#if GST_CHECK_VERSION(1, 24, 0)
  if (GstCudaStream* stream = gst_cuda_memory_get_stream(memory)) {
    return gst_cuda_stream_get_handle(stream);
  }
#endif
  return CU_STREAM_LEGACY;
}

class SharedContext final : public cuda::Context {
 public:
  explicit SharedContext(ContextRef context) : context_(std::move(context)) {}

  GstCudaContext* get() const { return context_.get(); }

  // These fail only for a broken context, which the call between them then reports.
  void push() const noexcept override { gst_cuda_context_push(get()); }
  void pop() const noexcept override { gst_cuda_context_pop(nullptr); }

 private:
  ContextRef context_;
};

class CudaGpu final : public Gpu {
 public:
  CudaGpu(ContextRef context, int thread_count)
      : context_(std::make_shared<SharedContext>(std::move(context))),
        device_(std::make_shared<cuda::Device>(context_, thread_count)) {}

  std::shared_ptr<Backend> backend() const override { return device_; }

  bool answer_context_query(GstElement* element, GstQuery* query) const override {
    return gst_cuda_handle_context_query(element, query, context_->get());
  }

  PoolRef create_pool() const override {
#if !GST_CHECK_VERSION(1, 24, 0)
    gst_cuda_memory_init_once();
#endif
    return PoolRef(gst_cuda_buffer_pool_new(context_->get()));
  }

  Block pin(uint8_t* data, size_t bytes) const override { return device_->pin(data, bytes); }

  int device_map_flag(GstBuffer* buffer) const override {
    if (gst_buffer_n_memory(buffer) != 1) return 0;
    GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
    const bool ours =
        gst_is_cuda_memory(memory) && GST_CUDA_MEMORY_CAST(memory)->context == context_->get();
    return ours ? GST_MAP_CUDA : 0;
  }

  void wait_for_other_users(Queue& queue, GstBuffer* buffer) const override {
    GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
    static_cast<cuda::Stream&>(queue).order_after(stream_of(GST_CUDA_MEMORY_CAST(memory)));
  }

 private:
  std::shared_ptr<SharedContext> context_;
  std::shared_ptr<cuda::Device> device_;
};

}  // namespace

std::unique_ptr<Gpu> Gpu::open(GstElement* element, int device_id, int thread_count) {
  require_usable(device_id);
  return std::make_unique<CudaGpu>(find_context(element, device_id), thread_count);
}

bool Gpu::is_usable(int device_id) try {
  require_usable(device_id);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace cudacam::gst
