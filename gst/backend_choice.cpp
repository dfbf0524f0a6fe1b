#include "gst/backend_choice.h"

#include "core/error.h"
#include "cpu/backend.h"
#include "gst/bus.h"

namespace cudacam::gst {

BackendChoice choose_backend(GstElement* element, const PropertyValues& values) {
  const auto wanted = values.get<BackendKind>("backend");
  const int thread_count = values.get<int>("n-threads");
  if (wanted != BackendKind::Cpu) {
    try {
      std::unique_ptr<Gpu> gpu =
          Gpu::open(element, values.get<int>("cuda-device-id"), thread_count);
      std::shared_ptr<Backend> backend = gpu->backend();
      return {std::move(gpu), std::move(backend)};
    } catch (const Error& error) {
      if (wanted == BackendKind::Cuda) {
        throw Error(error.kind(), "backend=cuda has no usable GPU. ", error.what());
      }
      post_warning(element, Error(error.kind(), "Running on the CPU, without a usable GPU. ",
                                  error.what(), ". Set backend=cpu to silence this warning"));
    }
  }
  return {nullptr, cpu::create_backend(thread_count)};
}

bool expects_gpu(const PropertyValues& values) {
  const auto wanted = values.get<BackendKind>("backend");
  return wanted == BackendKind::Cuda ||
         (wanted == BackendKind::Auto && Gpu::is_usable(values.get<int>("cuda-device-id")));
}

}  // namespace cudacam::gst
