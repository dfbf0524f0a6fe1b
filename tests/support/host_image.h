#pragma once

#include <filesystem>
#include <random>
#include <string_view>
#include <vector>

#include "core/image.h"

namespace cudacam::test {

using Random = std::mt19937;

inline int random_int(Random& random, int low, int high) {
  return std::uniform_int_distribution(low, high)(random);
}

/// Describes a frame by its caps name, raw or Bayer.
ImageInfo image_info(std::string_view format, int width, int height);

/// Where the rows of a `HostImage` lie.
struct Placement {
  int offset = 0;     ///< bytes from an aligned address to each plane
  int padding = 0;    ///< bytes between rows
  int alignment = 1;  ///< of the stride

  /// Rows as the elements' own device memory has them.
  static Placement aligned() { return {0, 0, 128}; }
  /// Aligned half of the time, else any offset and padding.
  static Placement random(Random& random);
};

/// A frame with guard bytes before, between and after its rows.
class HostImage {
 public:
  static constexpr uint8_t kGuardByte = 0xA5;

  /// Samples start out as guard bytes too.
  explicit HostImage(const ImageInfo& info, const Placement& placement = {});

  const ImageInfo& info() const { return info_; }
  const Placement& placement() const { return placement_; }
  ImageView view() const { return view_at(const_cast<uint8_t*>(bytes_.data())); }
  /// The view of a copy of `bytes()` that starts at `base`.
  ImageView view_at(uint8_t* base) const;
  std::vector<uint8_t>& bytes() { return bytes_; }
  const std::vector<uint8_t>& bytes() const { return bytes_; }

  /// Sample (x, y) of a component, on the component's own grid. Not for packed Bayer formats.
  int sample(int component, int x, int y) const;
  void set_sample(int component, int x, int y, int value);
  int component_width(int component) const;
  int component_height(int component) const;

  /// Every byte of every row at random.
  void fill_random(Random& random);
  /// Blocks and specks of 0x00 and 0xFF, which provoke overflow.
  void fill_extremes(Random& random);

  /// The same samples with other rows.
  HostImage placed(const Placement& placement) const;
  bool guards_intact() const;

 private:
  template <class Visit>
  void for_each_row(Visit visit) const;

  ImageInfo info_;
  Placement placement_;
  size_t offsets_[kMaxPlanes] = {};
  ptrdiff_t strides_[kMaxPlanes] = {};
  std::vector<uint8_t> bytes_;
};

/// The largest difference between corresponding samples of two frames of one format and size.
int max_difference(const HostImage& a, const HostImage& b);

/// Reads a PNG or JPEG file as GRAY8 if it is grey, else as RGB.
HostImage load_picture(const std::filesystem::path& path);

/// Reads a headerless frame with tight rows.
HostImage load_raw(const std::filesystem::path& path, const ImageInfo& info);

/// Samples an RGB or GRAY8 picture as an 8-bit Bayer mosaic.
HostImage mosaic_of(const HostImage& picture, std::string_view pattern);

/// An unpacked mosaic of one colour, given in red, green and blue codes.
HostImage flat_mosaic(std::string_view format, int width, int height,
                      const std::array<int, 3>& color);

/// Whether every pixel of an RGB or grey picture has these values.
bool is_flat(const HostImage& picture, const std::vector<int>& color);

}  // namespace cudacam::test
