// Automatic exposure on a sensor's own controls.
#pragma once

#include "core/geometry.h"
#include "core/sensor/choice.h"
#include "core/sensor/response.h"

namespace cudacam {

/// What one frame says about the exposure.
struct Metering {
  double wanted_gain = 1;  ///< the target over the frame's mean, before any digital gain
  double clipped_share = 0;
};

struct SensorMode {
  Size size;                 ///< before any crop
  double frame_seconds = 0;  ///< 0 if the caps have no rate
  int mains_frequency = 0;

  bool operator==(const SensorMode&) const = default;
};

/// Corrects the whole error at once. Every call but the constructor may take as long as the device
/// likes, and throws if the device fails.
class SensorExposure {
 public:
  /// Throws if the device lacks a control, and lists those that it has.
  SensorExposure(DeviceControls device, const std::vector<std::string>& names);
  /// Gives the camera its own automatic exposure back.
  ~SensorExposure();
  SensorExposure(const SensorExposure&) = delete;
  SensorExposure& operator=(const SensorExposure&) = delete;

  /// False if `mains_frequency` cannot work, since the exposure's unit of time is unknown.
  bool knows_exposure_time() const;

  /// Takes each frame's metering. Those of frames that pass during a call may be left out.
  void adjust(const Metering& metering, const SensorMode& mode);

 private:
  /// A control in use.
  struct Lever {
    Control control;
    bool is_time;
    Response response;
    int64_t code = 0;
    int64_t previous_code = 0;
    double code_seconds = 0;  ///< 0 if unknown

    double moved_stops() const { return response.stops(code) - response.stops(previous_code); }
    /// The highest code that is no brighter, or else the lowest of all.
    int64_t code_for(double stops) const;
  };

  /// The last correction, until the frames have shown its effect.
  struct Move {
    double stops = 0;
    double error = 0;
    bool is_in_range = false;  ///< Not from a black or a blown frame,
    bool is_measured = false;  ///< nor from one that clipping has dimmed.
    int age = 0;               ///< in frames
    bool has_shown = false;
  };

  void take_over();
  double code_seconds(const Control& control) const;
  double frame_seconds(const Lever& time) const;
  void refresh(Lever& lever) const;
  void learn(double seen_stops);
  bool is_under_way(Move& move, double error);
  int64_t without_flicker(const Lever& lever, double stops);
  double brighten(double stops);

  DeviceControls device_;
  std::vector<Lever> levers_;
  bool has_line_time_ = false;
  SensorMode mode_;  ///< Unlike any real one at first.
  std::optional<Move> move_;
  int delay_ = 0;  ///< The frames that moves take to show, or 0 before the first has.
  /// The number of the lamps' periods that last proved too long.
  int too_many_periods_ = 0;
  std::vector<std::pair<Control, int64_t>> to_restore_;
};

}  // namespace cudacam
