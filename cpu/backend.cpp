#include "cpu/backend.h"

#include <new>

#include "core/error.h"
#include "cpu/task_queue.h"

namespace cudacam::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  using Backend::Backend;

  bool is_gpu() const override { return false; }

  Block allocate(MemoryKind /*kind*/, size_t bytes) override {
    constexpr std::align_val_t kAlignment{kBlockAlignment};
    auto* data = static_cast<uint8_t*>(::operator new(bytes, kAlignment, std::nothrow));
    if (!data) throw Error(ErrorKind::Memory, "Cannot allocate ", bytes, " bytes: out of memory");
    return {data, [](uint8_t* block) { ::operator delete(block, kAlignment); }};
  }

  size_t device_bytes() const override { return 0; }

  std::unique_ptr<Queue> create_queue() override { return std::make_unique<TaskQueue>(*this); }
};

}  // namespace

std::shared_ptr<Backend> create_backend(int thread_count) {
  return std::make_shared<CpuBackend>(thread_count);
}

}  // namespace cudacam::cpu
