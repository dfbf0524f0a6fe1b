// The controls of a V4L2 device or sub-device.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cudacam {

/// Makes a request of a device, and returns 0 or the `errno`.
using Ioctl = std::function<int(unsigned long request, void* argument)>;

/// The device stays open for as long as a copy of the result lives.
Ioctl open_sensor_device(const std::string& path);

struct Control {
  uint32_t id = 0;
  std::string name;  ///< as v4l2-ctl spells it
  bool is_64_bit = false;
  bool is_adjustable = false;  ///< a number that may be written
  int64_t minimum = 0;
  int64_t maximum = 0;
  int64_t step = 1;
};

/// A request that fails throws its cause.
class DeviceControls {
 public:
  explicit DeviceControls(Ioctl ioctl) : ioctl_(std::move(ioctl)) {}

  std::vector<Control> list() const;
  /// The range is today's: drivers change it with the sensor's mode.
  std::optional<Control> find(uint32_t id) const;
  int64_t get(const Control& control) const;
  /// Returns the value that the driver made of it.
  int64_t set(const Control& control, int64_t value) const;

 private:
  int64_t transfer(unsigned long request, const Control& control, int64_t value) const;

  Ioctl ioctl_;
};

}  // namespace cudacam
