#include "core/sensor/sensor.h"

#include <utility>

#include "core/error.h"

namespace cudacam {
namespace {

constexpr int kFramesBetweenRetries = 30;

}  // namespace

Sensor::Sensor(const std::string& path, const std::vector<std::string>& controls,
               const std::function<Ioctl(const std::string&)>& open) try
    : path_(path),
      exposure_(DeviceControls(open(path)), controls),
      knows_exposure_time_(exposure_.knows_exposure_time()),
      thread_([this](const std::stop_token& stop) { run(stop); }) {
} catch (const Error& error) {
  throw Error(error.origin(), "Cannot use the sensor-device ", path, ": ", error.what());
}

std::optional<std::string> Sensor::observe(const Metering& metering, const SensorMode& mode) {
  const std::scoped_lock lock(mutex_);
  ++frames_;
  metering_ = metering;
  mode_ = mode;
  frame_arrived_.notify_one();
  return std::exchange(warning_, std::nullopt);
}

void Sensor::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  int64_t last_stale_frame = 0;
  bool has_warned = false;
  while (frame_arrived_.wait(lock, stop, [&] { return frames_ > last_stale_frame; }) &&
         !stop.stop_requested()) {
    const Metering metering = metering_;
    const SensorMode mode = mode_;
    lock.unlock();
    std::optional<std::string> failure;
    try {
      exposure_.adjust(metering, mode);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    lock.lock();
    // Counted from here, since frames went on while the device was busy.
    last_stale_frame = frames_ + (failure ? kFramesBetweenRetries : 0);
    if (failure && !std::exchange(has_warned, true)) {
      warning_ = concat("The sensor-device ", path_, " failed (", *failure,
                        "), so digital gain alone sets the exposure until it answers again");
    }
  }
}

}  // namespace cudacam
