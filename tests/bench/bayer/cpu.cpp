#include "core/error.h"
#include "cpu/backend.h"
#include "tests/bench/bayer/isp_work.h"
#include "tests/bench/bayer/work.h"
#include "tests/bench/camera.h"

namespace cudacam::bench {
namespace {

/// Through a whole pipeline, since that is the only way to run the peer. Other memory than the
/// pool's would be copied on the streaming thread, which is a second thread.
class OneThread {
 public:
  OneThread(const char* input, const std::string& properties, BayerSettings settings)
      : mosaic_(random_mosaic(test::image_info(input, 1920, 1080))),
        settings_(std::move(settings)),
        camera_(mosaic_,
                concat("cudabayer2rgb backend=cpu n-threads=1 ", properties,
                       " ! video/x-raw,format=RGBx"),
                Camera::Memory::ProposedPool) {}

  Camera& camera() { return camera_; }
  void check() const { require_reference(mosaic_, camera_.last_picture(), settings_); }

 private:
  test::HostImage mosaic_;
  BayerSettings settings_;
  Camera camera_;
};

OneThread bilinear() { return {"rggb", "method=bilinear", {.method = DemosaicMethod::Bilinear}}; }

/// The median time for a frame of each. They take turns, so that both meet the same load.
std::pair<double, double> race(Camera& first, int first_frames, Camera& second, int second_frames) {
  constexpr int kTurns = 9;
  std::vector<double> times[2];
  for (int turn = 0; turn < kTurns; ++turn) {
    times[0].push_back(first.time_per_frame(first_frames));
    times[1].push_back(second.time_per_frame(second_frames));
  }
  return {median(times[0]), median(times[1])};
}

constexpr int kFastFrames = 60;

std::vector<Result> against_bilinear(const std::string& name, OneThread work, int frames) {
  OneThread limit = bilinear();
  const auto [us, limit_us] = race(work.camera(), frames, limit.camera(), kFastFrames);
  work.check();
  limit.check();
  return {{name, us, {}, limit_us}};
}

const Case kBayer("cpu-bayer", Needs::Cpu, []() -> std::vector<Result> {
  OneThread ours = bilinear();
  Camera peer(random_mosaic(test::image_info("rggb", 1920, 1080)),
              "bayer2rgb ! video/x-raw,format=RGBx");
  const auto [us, peer_us] = race(ours.camera(), kFastFrames, peer, kFastFrames);
  ours.check();
  return {{"cpu-bayer", us, peer_us}};
});

const Case kMalvar("cpu-malvar", Needs::Cpu,
                   [] { return against_bilinear("cpu-malvar", {"rggb", "", {}}, kFastFrames); });

const Case kColor("cpu-color", Needs::Cpu, [] {
  const std::string properties =
      "black-level=12.5 red-gain=1.9 blue-gain=1.6 transfer=srgb "
      "color-matrix=\"1.6 -0.5 -0.1; -0.3 1.5 -0.2; 0 -0.6 1.6\"";
  return against_bilinear("cpu-color", {"rggb12le", properties, kDeveloped}, 12);
});

const Case kAdaptive("cpu-adaptive", Needs::Cpu, [] {
  return against_bilinear("cpu-adaptive",
                          {"rggb", "method=adaptive", {.method = DemosaicMethod::Adaptive}}, 4);
});

/// `threads` is 0 for one on each core.
Result measure_isp(const std::string& name, std::span<const test::HostImage, 2> frames,
                   int threads) {
  const auto backend = cpu::create_backend(threads);
  const auto queue = backend->create_queue();
  const auto converter = create<RawConverter>(*queue);
  const test::HostImage picture(test::image_info("NV12", 1920, 1080), test::Placement::aligned());
  converter->configure(automatic_settings());
  RawState state(*backend);
  int count = 0;
  const auto convert = [&] {
    converter->enqueue(frames[count++ % 2].view(), picture.view(), &state, 1.0 / 30);
    queue->wait();
  };
  TopRowsCheck check;
  for (const test::HostImage& frame : frames) {
    convert();
    check.require_next(frame, picture, automatic_settings(), converter->report());
  }
  return {.name = name,
          .us = time_on_host(20, convert),
          .extras = {{"threads", backend->workers().thread_count()}}};
}

const Case kIsp("cpu-isp", Needs::Cpu, []() -> std::vector<Result> {
  const auto frames = noisy_photos({1920, 1080});
  return {measure_isp("cpu-isp", frames, 8), measure_isp("cpu-isp-one-thread", frames, 1),
          measure_isp("cpu-isp-all-threads", frames, 0)};
});

}  // namespace
}  // namespace cudacam::bench
