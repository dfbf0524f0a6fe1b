#include "gst/memory/host_allocator.h"

#include <cstring>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

namespace cudacam::gst {
namespace {

class BlockCache {
 public:
  explicit BlockCache(std::shared_ptr<Backend> backend) : backend_(std::move(backend)) {}

  MemoryOrigin origin() const {
    return backend_->is_gpu() ? MemoryOrigin::Pinned : MemoryOrigin::Heap;
  }

  Block take(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(block_bytes_, bytes) != bytes) spare_.clear();
    if (spare_.empty()) {
      Block block = backend_->allocate(MemoryKind::Host, bytes);
      // Nothing writes row padding, and it must not carry old heap content into a recording.
      std::memset(block.get(), 0, bytes);
      return block;
    }
    Block block = std::move(spare_.back());
    spare_.pop_back();
    return block;
  }

  void give_back(Block block, size_t bytes) noexcept try {
    const std::scoped_lock lock(mutex_);
    if (bytes == block_bytes_) spare_.push_back(std::move(block));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the block is freed instead.
  }

 private:
  std::shared_ptr<Backend> backend_;
  std::mutex mutex_;
  size_t block_bytes_ = 0;
  std::vector<Block> spare_;
};

/// A block while a GstMemory has it.
struct BlockInUse {
  Block block;
  size_t bytes;
  std::weak_ptr<BlockCache> cache;
};

void return_to_cache(gpointer data) {
  const std::unique_ptr<BlockInUse> used(static_cast<BlockInUse*>(data));
  if (const auto cache = used->cache.lock()) cache->give_back(std::move(used->block), used->bytes);
}

struct AllocatorState {
  std::shared_ptr<BlockCache> cache;
  std::shared_ptr<FirstError> first_error;
};

struct HostAllocator {
  GstAllocator parent;
  AllocatorState state;
};

AllocatorState& state_of(void* allocator) { return static_cast<HostAllocator*>(allocator)->state; }

GQuark origin_quark() { return g_quark_from_static_string("cudacam-memory-origin"); }

/// The result is ordinary wrapped memory, so sharing and copying need no code here.
GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) try {
  const auto& cache = state_of(allocator).cache;
  const size_t total = params->prefix + size + params->padding;
  const size_t bytes = total + params->align;
  auto used = std::make_unique<BlockInUse>(BlockInUse{cache->take(bytes), bytes, cache});
  uint8_t* data = used->block.get();
  data += -reinterpret_cast<uintptr_t>(data) & params->align;
  std::memset(data, 0, params->prefix);
  std::memset(data + params->prefix + size, 0, params->padding);

  GstMemory* memory = gst_memory_new_wrapped(params->flags, data, total, params->prefix, size,
                                             used.release(), return_to_cache);
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), origin_quark(),
                            GINT_TO_POINTER(cache->origin()), nullptr);
  return memory;
} catch (const std::exception& error) {
  state_of(allocator).first_error->post(error);
  return nullptr;
}

GType host_allocator_type() {
  static const GType type = g_type_register_static_simple(
      GST_TYPE_ALLOCATOR, "GstCudacamHostAllocator", sizeof(GstAllocatorClass),
      [](gpointer klass, gpointer) {
        GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
        G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
          std::destroy_at(&state_of(object));
          G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_ALLOCATOR))->finalize(object);
        };
      },
      sizeof(HostAllocator),
      [](GTypeInstance* instance, gpointer) {
        std::construct_at(&state_of(instance));
        GST_ALLOCATOR_CAST(instance)->mem_type = GST_ALLOCATOR_SYSMEM;
      },
      GTypeFlags{});
  return type;
}

}  // namespace

ObjectRef<GstAllocator> create_host_allocator(std::shared_ptr<Backend> backend,
                                              std::shared_ptr<FirstError> first_error) {
  ObjectRef<GstAllocator> allocator(
      GST_ALLOCATOR(gst_object_ref_sink(g_object_new(host_allocator_type(), nullptr))));
  state_of(allocator.get()) = {std::make_shared<BlockCache>(std::move(backend)),
                               std::move(first_error)};
  return allocator;
}

bool is_host_allocator(GstAllocator* allocator) {
  return G_TYPE_CHECK_INSTANCE_TYPE(allocator, host_allocator_type());
}

MemoryOrigin origin_of(GstBuffer* buffer) {
  if (gst_buffer_n_memory(buffer) != 1) return MemoryOrigin::Foreign;
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  if (memory->parent) memory = memory->parent;
  return static_cast<MemoryOrigin>(
      GPOINTER_TO_INT(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), origin_quark())));
}

}  // namespace cudacam::gst
