#include "core/sensor/sensor.h"

#include <linux/videodev2.h>

#include <cmath>
#include <future>
#include <random>

#include "core/error.h"
#include "tests/reference/sensor/model.h"
#include "tests/support/gtest.h"
#include "tests/support/temporary_file.h"

namespace cudacam::test {
namespace {

using namespace std::chrono_literals;
using reference::SensorModel;
using enum SensorModel::Kind;

constexpr SensorModel::Kind kKinds[] = {ReciprocalGain, ProportionalGain, DecibelGain, Usb};
constexpr SensorMode kMode = {{SensorModel::kWidth, SensorModel::kHeight},
                              SensorModel::kFrameSeconds};

Ioctl ioctl_of(SensorModel& model) {
  return [&model](unsigned long request, void* argument) { return model.ioctl(request, argument); };
}

/// The loop without its thread, on a scene whose parts span four stops.
struct Camera {
  Camera(SensorModel::Kind kind, int delay, const std::vector<std::string>& controls = {})
      : model(kind, delay), exposure(DeviceControls(ioctl_of(model)), controls) {}

  /// Returns the last frame's distance from the target, in stops.
  double run(int frames, double needed_seconds) {
    double mean = 0;
    for (int frame = 0; frame < frames; ++frame) {
      mean = model.expose(needed_seconds);
      const double noise = std::normal_distribution(1.0, 0.003)(random);
      double seen = 0;
      double clipped = 0;
      for (const double part : {0.15, 0.35, 0.7, 1.4, 2.4}) {
        seen += std::clamp(part * mean * noise - lost_to_black, 1e-6, 1.0) / 5;
        clipped += (part * mean >= 1) / 5.0;
      }
      exposure.adjust({0.16 / seen, clipped}, mode);
    }
    return std::log2(mean / 0.16);
  }

  void expect_to_settle(double needed_seconds, int frames = 30) {
    SCOPED_TRACE(needed_seconds);
    const double stops = run(frames, needed_seconds);
    EXPECT_LT(stops, 0.14);
    // Digital gain makes up what is less than a step, and the USB camera's gain has steps of 0.19.
    EXPECT_GT(stops, -0.23);
    run(6, needed_seconds);
    expect_no_write(needed_seconds);
  }

  void expect_no_write(double needed_seconds) {
    const int writes = model.writes();
    run(60, needed_seconds);
    EXPECT_EQ(model.writes(), writes);
  }

  SensorModel model;
  SensorExposure exposure;
  SensorMode mode = kMode;
  double lost_to_black = 0;
  std::mt19937 random{random_seed()};
};

TEST(SensorExposure, SettlesWithinThirtyFramesAndUsesTimeBeforeGain) {
  constexpr double kScenes[] = {0.0002, 0.001, 0.008, 0.03, 0.045, 0.1, 0.24};
  for (const auto kind : kKinds) {
    for (int delay = 1; delay <= 4; ++delay) {
      for (const double first : kScenes) {
        for (const double second : kScenes) {
          SCOPED_TRACE(
              concat("kind ", static_cast<int>(kind), ", delay ", delay, ", from ", first));
          Camera camera(kind, delay);
          camera.expect_to_settle(first);
          camera.expect_to_settle(second);
          EXPECT_LE(camera.model.exposure_seconds(), SensorModel::kFrameSeconds);
          EXPECT_GT(camera.model.exposure_seconds(), 0.85 * std::min(second, 0.033) - 1e-4);
          if (HasFailure()) return;
        }
      }
    }
  }
}

// The first scene takes a step of the gain that is hardly above the noise, and the second a leap.
TEST(SensorExposure, ALeapSettlesWhateverTheNoiseTaught) {
  for (const auto kind : {ReciprocalGain, DecibelGain}) {
    for (unsigned noise = 0; noise < 300 && !HasFailure(); ++noise) {
      SCOPED_TRACE(concat("kind ", static_cast<int>(kind), ", noise ", noise));
      Camera camera(kind, 1);
      camera.random.seed(noise);
      camera.expect_to_settle(0.0002);
      camera.expect_to_settle(0.24);
    }
  }
}

TEST(SensorExposure, ALeapSettlesAfterTheLightHasDrifted) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Camera camera(DecibelGain, 1 + trial % 4);
    camera.random.seed(trial);
    double needed = std::uniform_real_distribution(0.05, 0.12)(camera.random);
    const double drift = std::uniform_real_distribution(-0.01, 0.01)(camera.random);
    camera.run(90, needed);
    for (int frame = 0; frame < 40; ++frame) camera.run(1, needed *= std::exp2(drift));
    camera.run(30, needed);
    camera.expect_to_settle(0.3);
  }
}

TEST(SensorExposure, RestsAtEitherEndAndLeavesTheFrameRateAlone) {
  Camera camera(ReciprocalGain, 2);
  camera.run(30, 100);
  camera.expect_no_write(100);
  EXPECT_EQ(camera.model.value(V4L2_CID_ANALOGUE_GAIN), 978);
  camera.run(30, 1e-7);
  camera.expect_no_write(1e-7);
  EXPECT_EQ(camera.model.value(V4L2_CID_EXPOSURE), 2);
  EXPECT_EQ(camera.model.value(V4L2_CID_VBLANK), 1170);

  camera.model.set_maximum(V4L2_CID_EXPOSURE, 1000);
  camera.expect_to_settle(0.03);
  EXPECT_EQ(camera.model.value(V4L2_CID_EXPOSURE), 1000);
}

TEST(SensorExposure, ASubDevicesBlankingTellsItsFrameRateWhateverTheCapsSay) {
  for (const double claimed_seconds : {0.0, 1 / 120.0, 1.0}) {
    Camera camera(ProportionalGain, 2);
    camera.model.set_maximum(V4L2_CID_EXPOSURE, 65535);
    camera.mode.frame_seconds = claimed_seconds;
    camera.expect_to_settle(0.1);
    EXPECT_NEAR(camera.model.exposure_seconds(), SensorModel::kFrameSeconds, 1e-4);
  }
}

TEST(SensorExposure, DoesNotSwingBehindALongQueue) {
  for (const auto kind : kKinds) {
    for (const int delay : {6, 7, 10, 30}) {
      SCOPED_TRACE(concat("kind ", static_cast<int>(kind), ", delay ", delay));
      Camera camera(kind, delay);
      for (const double needed : {0.025, 0.004, 0.1, 0.001}) {
        camera.expect_to_settle(needed, 5 * (delay + 2));
      }
    }
  }
}

TEST(SensorExposure, SurvivesAWrongBlackLevel) {
  for (const double needed : {0.001, 0.004, 0.025, 0.1}) {
    Camera camera(ReciprocalGain, 3);
    camera.lost_to_black = 1 / 16.0;
    camera.run(60, needed);
    camera.expect_no_write(needed);
  }
}

TEST(SensorExposure, KeepsToWholePeriodsOfTheLamps) {
  for (const auto kind : kKinds) {
    for (const int mains : {50, 60}) {
      for (int step = 0; step < 70; ++step) {
        const double needed = 0.004 * std::pow(1.04, step);
        SCOPED_TRACE(concat("kind ", static_cast<int>(kind), ", mains ", mains));
        Camera camera(kind, 3);
        camera.mode.mains_frequency = mains;
        camera.expect_to_settle(needed);
        const double periods = camera.model.exposure_seconds() * 2 * mains;
        if (needed * 2 * mains > 1.15) {
          EXPECT_NEAR(periods, std::max(std::round(periods), 1.0), 0.01) << needed;
        }
        if (HasFailure()) return;
      }
    }
    Camera camera(kind, 2);
    camera.expect_to_settle(0.025);
    camera.mode.mains_frequency = 50;
    camera.expect_to_settle(0.025);
    EXPECT_NEAR(camera.model.exposure_seconds(), 0.02, 1e-4);
  }
}

TEST(SensorExposure, UsesOnlyTheControlsNamed) {
  Camera camera(DecibelGain, 2, parse_sensor_controls(" analogue_gain, "));
  camera.expect_to_settle(0.1);
  EXPECT_EQ(camera.model.value(V4L2_CID_EXPOSURE), 1000);
  EXPECT_FALSE(camera.exposure.knows_exposure_time());
  EXPECT_TRUE(parse_sensor_controls("auto").empty());
  EXPECT_THROW(parse_sensor_controls("gain,gain"), Error);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Sensor, AMissingControlListsThoseThatExist) {
  SensorModel model(Usb, 1);
  EXPECT_EQ(error_of([&] { Sensor("camera", {"iris"}, [&](auto&) { return ioctl_of(model); }); }),
            "Cannot use the sensor-device camera: it has no control named iris; for "
            "sensor-controls it has gain, exposure_time_absolute");
  const TemporaryFile file;
  EXPECT_TRUE(error_of([&] { Sensor(file.path(), {}); }).ends_with("no V4L2 device with controls"));
  EXPECT_TRUE(
      error_of([&] { Sensor(file.path() + "x", {}); }).ends_with("No such file or directory"));
}

TEST(SensorExposure, DoesWithoutAControlThatAUsbCameraDoesNotAnswerFor) {
  for (const uint32_t broken : {V4L2_CID_CONTRAST, V4L2_CID_SHARPNESS}) {
    SensorModel model(Usb, 1);
    const DeviceControls device([&](unsigned long request, void* argument) {
      const auto* query = static_cast<v4l2_query_ext_ctrl*>(argument);
      const bool asks_for_next = (query->id & V4L2_CTRL_FLAG_NEXT_CTRL) != 0;
      const int failure = model.ioctl(request, argument);
      return asks_for_next && query->id > broken ? EIO : failure;
    });
    const std::vector<Control> chosen = choose_controls(device.list(), {});
    ASSERT_EQ(chosen.size(), 2);
    EXPECT_EQ(chosen[0].name, "exposure_time_absolute");
    EXPECT_EQ(chosen[1].name, "gain");
    model.unplug();
    EXPECT_THROW(device.list(), Error);
  }
}

TEST(Sensor, TakesOverAUsbCameraAndGivesItBack) {
  SensorModel model(Usb, 2);
  {
    Sensor sensor("camera", {}, [&](auto&) { return ioctl_of(model); });
    for (int frame = 0; frame < 10000 && std::abs(model.exposure_seconds() - 0.025) > 0.002;
         ++frame) {
      EXPECT_FALSE(sensor.observe({0.16 / model.expose(0.025), 0}, kMode));
      std::this_thread::sleep_for(1ms);
    }
    EXPECT_NEAR(model.exposure_seconds(), 0.025, 0.002);
    EXPECT_EQ(model.value(V4L2_CID_EXPOSURE_AUTO), V4L2_EXPOSURE_MANUAL);
  }
  EXPECT_EQ(model.value(V4L2_CID_EXPOSURE_AUTO), V4L2_EXPOSURE_APERTURE_PRIORITY);
}

TEST(Sensor, FramesPassWhileTheDeviceHangsAndOneWarningTellsThatItIsGone) {
  SensorModel model(ReciprocalGain, 1);
  std::promise<void> entered;
  std::promise<void> released;
  std::once_flag once;
  Sensor sensor("camera", {}, [&](auto&) -> Ioctl {
    return [&](unsigned long request, void* argument) {
      if (request == VIDIOC_S_EXT_CTRLS) {
        std::call_once(once, [&] {
          entered.set_value();
          released.get_future().wait();
        });
      }
      return model.ioctl(request, argument);
    };
  });
  sensor.observe({4, 0}, kMode);
  entered.get_future().wait();
  for (int frame = 0; frame < 100; ++frame) EXPECT_FALSE(sensor.observe({4, 0}, kMode));
  model.unplug();
  released.set_value();

  std::optional<std::string> warning;
  for (int frame = 0; frame < 10000 && !warning; ++frame) {
    std::this_thread::sleep_for(1ms);
    warning = sensor.observe({4, 0}, kMode);
  }
  EXPECT_NE(warning.value_or("").find("No such device"), std::string::npos);
  for (int frame = 0; frame < 100; ++frame) {
    std::this_thread::sleep_for(100us);
    EXPECT_FALSE(sensor.observe({4, 0}, kMode));
  }
}

}  // namespace
}  // namespace cudacam::test
