#include "core/sensor/exposure.h"

#include <linux/videodev2.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"

namespace cudacam {
namespace {

// In stops. Digital gain covers a smaller error, and the sensor is left in peace.
constexpr double kRestingTolerance = 0.12;
constexpr double kMovingTolerance = 0.06;
constexpr double kLargestMove = 5;

}  // namespace

SensorExposure::SensorExposure(DeviceControls device, const std::vector<std::string>& names)
    : device_(std::move(device)),
      has_line_time_(device_.find(V4L2_CID_PIXEL_RATE) && device_.find(V4L2_CID_HBLANK)) {
  for (const Control& control : choose_controls(device_.list(), names)) {
    const bool is_time = is_exposure_time(control);
    levers_.push_back({control, is_time, Response(control, is_time)});
  }
}

SensorExposure::~SensorExposure() {
  for (const auto& [control, value] : to_restore_) {
    try {
      device_.set(control, value);
    } catch (const Error&) {
      continue;  // An unplugged camera starts afresh anyway.
    }
  }
}

bool SensorExposure::knows_exposure_time() const {
  return std::ranges::any_of(levers_, [&](const Lever& lever) {
    return lever.is_time && (has_line_time_ || lever.control.id == V4L2_CID_EXPOSURE_ABSOLUTE);
  });
}

void SensorExposure::take_over() {
  constexpr std::pair<uint32_t, int> kManual[] = {{V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL},
                                                  {V4L2_CID_AUTOGAIN, 0}};
  for (const auto& [id, manual] : kManual) {
    const auto control = device_.find(id);
    const int64_t value = control ? device_.get(*control) : manual;
    if (!control || value == manual) continue;
    device_.set(*control, manual);
    to_restore_.emplace_back(*control, value);
  }
}

double SensorExposure::code_seconds(const Control& control) const {
  if (control.id == V4L2_CID_EXPOSURE_ABSOLUTE) return 100e-6;
  const auto blanking = device_.find(V4L2_CID_HBLANK);
  const auto rate = device_.find(V4L2_CID_PIXEL_RATE);
  const double pixels_a_second = rate ? device_.get(*rate) : 0;
  if (!blanking || pixels_a_second <= 0) return 0;
  return (mode_.size.width + device_.get(*blanking)) / pixels_a_second;
}

double SensorExposure::frame_seconds(const Lever& time) const {
  const bool counts_lines = time.control.id != V4L2_CID_EXPOSURE_ABSOLUTE;
  // Where the blanking sets the rate, v4l2src cannot ask for it, and puts 120/1 in the caps.
  if (const auto blanking = counts_lines ? device_.find(V4L2_CID_VBLANK) : std::nullopt) {
    return (mode_.size.height + device_.get(*blanking)) * time.code_seconds;
  }
  if (mode_.frame_seconds > 0) return mode_.frame_seconds;
  return counts_lines ? INFINITY : 1 / 30.0;
}

/// Another program, or the driver on a change of mode, may have changed any of this.
void SensorExposure::refresh(Lever& lever) const {
  Control& control = lever.control;
  control = device_.find(control.id).value_or(control);
  lever.code = lever.previous_code = device_.get(control);
  if (!lever.is_time) return;
  lever.code_seconds = code_seconds(control);
  // A USB camera slows down for an exposure that is longer than its frames.
  const double longest = frame_seconds(lever);
  if (longest < control.maximum * lever.code_seconds) {
    control.maximum = std::max<int64_t>(longest / lever.code_seconds, control.minimum);
  }
}

int64_t SensorExposure::Lever::code_for(double stops) const {
  int64_t low = 0;
  int64_t high = (control.maximum - control.minimum) / control.step;
  while (low < high) {
    const int64_t middle = high - (high - low) / 2;
    if (response.stops(control.minimum + middle * control.step) <= stops + 1e-9) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return control.minimum + low * control.step;
}

int64_t SensorExposure::without_flicker(const Lever& lever, double stops) {
  const int64_t code = lever.code_for(stops);
  if (mode_.mains_frequency == 0 || lever.code_seconds == 0) return code;
  // Lamps flash on both halves of the mains' wave.
  const double period = 0.5 / mode_.mains_frequency / lever.code_seconds;
  const double rounding = lever.control.step / 2.0;
  int periods = static_cast<int>((code + rounding) / period);
  // The gain that replaces a period is only roughly known, which must not bring the period back.
  constexpr double kHysteresis = 0.25;
  if (periods == too_many_periods_ && periods > 1 && lever.code < code - period / 2 &&
      stops < std::log2(periods * period) + kHysteresis) {
    --periods;
  }
  const int present_periods = static_cast<int>((lever.code + rounding) / period);
  if (periods < present_periods) too_many_periods_ = present_periods;
  return periods == 0 ? code : lever.code_for(std::log2(periods * period + rounding));
}

/// Each lever is used up before the next leaves its minimum. Returns the change expected.
double SensorExposure::brighten(double stops) {
  double remaining = stops;
  for (Lever& lever : levers_) {
    refresh(lever);
    remaining += lever.response.stops(lever.code) - lever.response.stops(lever.control.minimum);
  }
  double moved = 0;
  for (Lever& lever : levers_) {
    const double least = lever.response.stops(lever.control.minimum);
    const int64_t code = without_flicker(lever, least + remaining);
    if (code != lever.code) lever.code = device_.set(lever.control, code);
    remaining -= lever.response.stops(lever.code) - least;
    moved += lever.moved_stops();
  }
  return moved;
}

void SensorExposure::learn(double seen_stops) {
  Lever* gain = nullptr;
  for (Lever& lever : levers_) {
    if (lever.is_time) {
      seen_stops -= lever.moved_stops();
    } else if (lever.code != lever.previous_code) {
      if (gain) return;  // The shares of two gains cannot be told apart.
      gain = &lever;
    }
  }
  if (gain) gain->response.learn(gain->previous_code, gain->code, seen_stops);
}

/// A write shows up to four frames later, and later still by all the frames that wait in queues,
/// which they do when the pipeline is slower than the camera. To go by those would correct twice.
bool SensorExposure::is_under_way(Move& move, double error) {
  constexpr double kVisibleStops = 0.05;
  ++move.age;
  const bool can_show = std::abs(move.stops) > 3 * kVisibleStops;
  if (can_show && !move.has_shown && std::abs(error - move.error) > kVisibleStops) {
    move.has_shown = true;
    delay_ = std::max(move.age, delay_ / 2);
  }
  // Time and gain may come two frames apart, and a moving scene may pass for either.
  const int usual = std::max(delay_, 4) + 2;
  if (move.has_shown || !can_show) return move.age < usual;
  // A frame that was blown may still be. Any other must change, so waiting costs it nothing.
  constexpr int kFirstWait = 12;
  constexpr int kLongestWait = 60;
  return move.age < (move.is_measured ? kLongestWait : delay_ == 0 ? kFirstWait : usual);
}

void SensorExposure::adjust(const Metering& metering, const SensorMode& mode) {
  const double error = std::log2(metering.wanted_gain);
  if (move_ && mode == mode_ && is_under_way(*move_, error)) return;
  const bool is_new_mode = mode != mode_;
  if (is_new_mode) {
    take_over();
    mode_ = mode;
  }
  // A blown frame says only that it is too bright, and a black one that it is too dark.
  const bool is_blown = error < -1 && metering.clipped_share > 0.8;
  const bool is_in_range = !is_blown && error < kLargestMove + 1;
  const bool is_measured = is_in_range && (error > -1 || metering.clipped_share < 0.2);
  const Move last = std::exchange(move_, {}).value_or(Move{});
  const double seen = last.error - error;
  // Clipping understates a move, so it teaches only if that still went beyond the plan.
  const bool has_overshot =
      last.is_in_range && is_in_range && std::abs(seen) > std::abs(last.stops) + 0.25;
  if (((last.is_measured && is_measured) || has_overshot) && !is_new_mode) learn(seen);
  if (std::abs(error) < (last.stops == 0 ? kRestingTolerance : kMovingTolerance) && !is_new_mode) {
    return;
  }

  double stops = is_blown ? -kLargestMove : std::min(error, kLargestMove + is_measured);
  // Codes round down, and the noise must not decide about one that is just right.
  if (last.stops != 0 || stops < 0) stops += kMovingTolerance / 2;
  // After a leap past the goal, it lies between the two settings.
  if (stops * last.stops < 0 && std::abs(last.stops) > 1) {
    stops = std::copysign(std::min(std::abs(stops), 0.6 * std::abs(last.stops)), stops);
  }
  move_ = Move{brighten(stops), error, is_in_range, is_measured};
}

}  // namespace cudacam
