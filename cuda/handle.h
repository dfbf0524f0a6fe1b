#pragma once

#include <memory>
#include <type_traits>

#include "cuda/context.h"

namespace cudacam::cuda {

template <class Raw, cudaError_t (*Destroy)(Raw)>
struct HandleDeleter {
  const Context* context = nullptr;

  void operator()(Raw handle) const noexcept {
    const ContextScope scope(*context);
    check_release(Destroy(handle));
  }
};

/// Owns a CUDA handle, and destroys it in its own context: `Handle<...>(raw, {&context})`.
template <class Raw, cudaError_t (*Destroy)(Raw)>
using Handle = std::unique_ptr<std::remove_pointer_t<Raw>, HandleDeleter<Raw, Destroy>>;

using Event = Handle<cudaEvent_t, cudaEventDestroy>;

inline Event create_event(const Context& context, unsigned flags = cudaEventDisableTiming) {
  const ContextScope scope(context);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create a CUDA event");
  return {event, {&context}};
}

}  // namespace cudacam::cuda
