#include "tests/bench/gpu.h"

#include <algorithm>

#include "core/error.h"
#include "tests/bench/bench.h"
#include "tests/support/environment.h"

namespace cudacam::bench {
namespace {

constexpr int kBatches = 9;
constexpr double kBatchMicroseconds = 4000;

cudaDeviceProp device_properties() {
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, 0), "query the GPU");
  return properties;
}

}  // namespace

std::string describe_gpu() {
  return concat(device_properties().name, ", CUDA ", CUDART_VERSION / 1000, ".",
                CUDART_VERSION % 1000 / 10);
}

Gpu::Gpu() : backend_(test::create_gpu_backend()), queue_(backend_->create_queue()) {}

std::vector<test::DeviceImage> Gpu::ring_of(const test::HostImage& image, int count) const {
  std::vector<test::DeviceImage> ring;
  ring.reserve(count);
  for (int i = 0; i < count; ++i) ring.emplace_back(*backend_, image);
  return ring;
}

double Gpu::time(const std::function<void(int)>& enqueue, int ring_size) const {
  const cuda::Event start = cuda::create_event(stream().context(), cudaEventDefault);
  const cuda::Event stop = cuda::create_event(stream().context(), cudaEventDefault);
  int next = 0;
  const auto time_batch = [&](int calls) {
    cuda::check(cudaEventRecord(start.get(), stream().handle()), "record an event");
    for (int i = 0; i < calls; ++i) enqueue(next++ % ring_size);
    cuda::check(cudaEventRecord(stop.get(), stream().handle()), "record an event");
    stream().wait();
    float milliseconds = 0;
    cuda::check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "read an event");
    return 1000.0 * milliseconds / calls;
  };

  time_batch(ring_size);
  const int calls = std::max(1, static_cast<int>(kBatchMicroseconds / time_batch(2)));
  std::vector<double> times(kBatches);
  std::ranges::generate(times, [&] { return time_batch(calls); });
  return median(times);
}

#if CUDACAM_HAVE_NPP
NppStreamContext Gpu::npp_context() const {
  const cudaDeviceProp device = device_properties();
  NppStreamContext context{};
  context.hStream = stream().handle();
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  context.nStreamFlags = cudaStreamNonBlocking;
  return context;
}

void check_npp(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error(concat("NPP failed with status ", status));
}
#endif

}  // namespace cudacam::bench
