// The CUDA context that every runtime call runs in, and the checking of those calls.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "core/source_location.h"

namespace cudacam::cuda {

/// Throws an `Error` that says "Cannot <action>" and why, unless `status` is success.
void check(cudaError_t status, std::string_view action,
           SourceLocation location = SourceLocation::here());

/// For destructors and deleters, which cannot throw: a failure here follows one that `check` has
/// reported, and must not be taken for the next launch's.
void check_release(cudaError_t status) noexcept;

/// The runtime API works in whichever context is current on the calling thread.
/// This base class leaves the choice to the runtime, which takes the primary context.
class Context {
 public:
  virtual ~Context() = default;
  virtual void push() const noexcept {}
  virtual void pop() const noexcept {}
};

/// Makes a context current. Every CUDA call, frees included, needs one around it.
class ContextScope {
 public:
  explicit ContextScope(const Context& context) : context_(context) { context_.push(); }
  ~ContextScope() { context_.pop(); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  const Context& context_;
};

}  // namespace cudacam::cuda
