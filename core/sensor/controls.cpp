#include "core/sensor/controls.h"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "core/descriptor.h"
#include "core/error.h"

namespace cudacam {
namespace {

/// "Exposure Time, Absolute" is exposure_time_absolute.
std::string identifier_of(std::string_view label) {
  std::string name;
  bool after_gap = false;
  for (const char sign : label.substr(0, label.find('\0'))) {
    const char lower = sign >= 'A' && sign <= 'Z' ? sign - 'A' + 'a' : sign;
    const bool is_kept = (lower >= 'a' && lower <= 'z') || (lower >= '0' && lower <= '9');
    if (is_kept && after_gap && !name.empty()) name += '_';
    if (is_kept) name += lower;
    after_gap = !is_kept;
  }
  return name;
}

Control control_of(const v4l2_query_ext_ctrl& query) {
  const bool is_64_bit = query.type == V4L2_CTRL_TYPE_INTEGER64;
  return {.id = query.id,
          .name = identifier_of({query.name, sizeof query.name}),
          .is_64_bit = is_64_bit,
          .is_adjustable = (is_64_bit || query.type == V4L2_CTRL_TYPE_INTEGER) &&
                           (query.flags & V4L2_CTRL_FLAG_READ_ONLY) == 0,
          .minimum = query.minimum,
          .maximum = query.maximum,
          .step = std::max<int64_t>(query.step, 1)};
}

std::optional<v4l2_query_ext_ctrl> query_control(const Ioctl& ioctl, uint32_t id) {
  v4l2_query_ext_ctrl query{};
  query.id = id;
  const int failure = ioctl(VIDIOC_QUERY_EXT_CTRL, &query);
  if (failure == EINVAL) return std::nullopt;
  if (failure == ENOTTY) throw Error(ErrorKind::Setting, "it is no V4L2 device with controls");
  if (failure != 0) throw Error(ErrorKind::Read, std::generic_category().message(failure));
  return query;
}

bool is_disabled(const v4l2_query_ext_ctrl& query) {
  return (query.flags & V4L2_CTRL_FLAG_DISABLED) != 0;
}

}  // namespace

Ioctl open_sensor_device(const std::string& path) {
  const auto file = std::make_shared<Descriptor>();
  file->reset(open(path.c_str(), O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!*file) throw Error(ErrorKind::Read, std::generic_category().message(errno));
  return [file](unsigned long request, void* argument) {
    return TEMP_FAILURE_RETRY(ioctl(file->get(), request, argument)) < 0 ? errno : 0;
  };
}

std::vector<Control> DeviceControls::list() const {
  std::vector<Control> controls;
  uint32_t id = 0;
  try {
    while (const auto query = query_control(ioctl_, id | V4L2_CTRL_FLAG_NEXT_CTRL)) {
      if (!is_disabled(*query)) controls.push_back(control_of(*query));
      id = query->id;
    }
  } catch (const Error&) {
    // A USB camera may list a control for which it gives no answer, and that hides all later ones.
    // A device that has failed as a whole throws again here.
    for (const uint32_t usual : {V4L2_CID_GAIN, V4L2_CID_EXPOSURE_ABSOLUTE}) {
      if (const auto control = usual > id ? find(usual) : std::nullopt)
        controls.push_back(*control);
    }
  }
  return controls;
}

std::optional<Control> DeviceControls::find(uint32_t id) const {
  const auto query = query_control(ioctl_, id);
  if (!query || is_disabled(*query)) return std::nullopt;
  return control_of(*query);
}

int64_t DeviceControls::get(const Control& control) const {
  return transfer(VIDIOC_G_EXT_CTRLS, control, 0);
}

int64_t DeviceControls::set(const Control& control, int64_t value) const {
  return transfer(VIDIOC_S_EXT_CTRLS, control, value);
}

int64_t DeviceControls::transfer(unsigned long request, const Control& control,
                                 int64_t value) const {
  v4l2_ext_control item{};
  item.id = control.id;
  if (control.is_64_bit) {
    item.value64 = value;
  } else {
    item.value = static_cast<int32_t>(value);
  }
  v4l2_ext_controls items{};
  items.which = V4L2_CTRL_WHICH_CUR_VAL;
  items.count = 1;
  items.controls = &item;
  if (const int failure = ioctl_(request, &items)) {
    throw Error(request == VIDIOC_S_EXT_CTRLS ? ErrorKind::Write : ErrorKind::Read, control.name,
                ": ", std::generic_category().message(failure));
  }
  return control.is_64_bit ? item.value64 : item.value;
}

}  // namespace cudacam
