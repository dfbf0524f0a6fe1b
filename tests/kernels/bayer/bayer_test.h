#pragma once

#include "core/bayer/converter.h"
#include "tests/kernels/kernel_test.h"
#include "tests/reference/bayer/bayer.h"
#include "tests/reference/bayer/scenes.h"

namespace cudacam::test {

inline constexpr DemosaicMethod kMethods[] = {DemosaicMethod::Bilinear, DemosaicMethod::Malvar,
                                              DemosaicMethod::Adaptive};
inline constexpr const char* kPatterns[] = {"bggr", "rggb", "grbg", "gbrg"};

/// Converts one frame, and checks that nothing outside the output's rows was written.
inline HostImage convert_on(Backend& backend, const HostImage& mosaic,
                            const HostImage& blank_output, const BayerSettings& settings) {
  const auto queue = backend.create_queue();
  const auto bayer = create<RawConverter>(*queue);
  const DeviceImage input(backend, mosaic);
  DeviceImage output(backend, blank_output);
  bayer->configure(settings);
  bayer->enqueue(input.view(), output.view());
  queue->wait();
  HostImage result = output.fetch();
  EXPECT_TRUE(result.guards_intact());
  return result;
}

/// Converts the frames of a stream, on two queues in turn as an element would.
class RawVideo {
 public:
  explicit RawVideo(Backend& backend) : backend_(backend), state_(backend) {
    for (int i = 0; i < 2; ++i) {
      queues_[i] = backend.create_queue();
      converters_[i] = create<RawConverter>(*queues_[i]);
    }
  }

  HostImage next(const HostImage& frame, const ImageInfo& picture, const BayerSettings& settings,
                 double elapsed_seconds = 1.0 / 30) {
    turn_ ^= 1;
    const DeviceImage input(backend_, frame);
    DeviceImage output(backend_, HostImage(picture));
    converters_[turn_]->configure(settings);
    converters_[turn_]->enqueue(input.view(), output.view(), &state_, elapsed_seconds);
    queues_[turn_]->wait();
    HostImage result = output.fetch();
    EXPECT_TRUE(result.guards_intact());
    return result;
  }

  /// To RGB of the frame's size.
  HostImage next(const HostImage& frame, const BayerSettings& settings,
                 double elapsed_seconds = 1.0 / 30) {
    return next(frame, {PixelFormat::RGB, frame.info().width, frame.info().height}, settings,
                elapsed_seconds);
  }

  void reset() { state_.reset(); }
  BayerReport report() const { return converters_[turn_]->report(); }
  BayerStatistics statistics() const { return report().statistics.value_or(BayerStatistics{}); }

 private:
  Backend& backend_;
  RawState state_;
  std::unique_ptr<Queue> queues_[2];
  std::unique_ptr<RawConverter> converters_[2];
  int turn_ = 0;
};

class BayerTest : public KernelTest {
 protected:
  template <class Range>
  auto pick(const Range& range) {
    return range[random_int(0, std::ssize(range) - 1)];
  }

  double random_real(double low, double high) {
    return std::uniform_real_distribution(low, high)(random());
  }

  HostImage convert(const HostImage& mosaic, std::string_view format,
                    const BayerSettings& settings = {}) {
    const ImageInfo output = image_info(format, mosaic.info().width, mosaic.info().height);
    return convert_on(backend(), mosaic, HostImage(output), settings);
  }
};

}  // namespace cudacam::test

/// For tests of how good a method is: on the GPU and the CPU's best instruction set. The others
/// match the same reference.
#define INSTANTIATE_ON_BEST_TARGETS(suite)                                                   \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(backend_names()[0], backend_names()[1]), \
                           [](const auto& test) { return test.param; })
