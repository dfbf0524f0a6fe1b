#include "tests/support/host_image.h"

#include <stb_image.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace cudacam::test {
namespace {

constexpr int kGuardSize = 256;

int color_at(std::string_view pattern, int x, int y) {
  return std::string_view("rgb").find(pattern[y % 2 * 2 + x % 2]);
}

struct SamplePlace {
  uint8_t* data;
  int bytes;
  bool big_endian;
};

SamplePlace locate(const ImageView& view, int index, int x, int y) {
  if (view.info.is_bayer()) {
    const int bytes = view.info.bayer.row_bytes(1);
    return {view.planes[0].row(y) + x * bytes, bytes, view.info.bayer.packing == BayerPacking::Big};
  }
  const Component& component = view.info.layout().components[index];
  return {view.planes[component.plane].row(y) + component.offset + x * component.step,
          view.info.layout().sample_bytes, false};
}

}  // namespace

ImageInfo image_info(std::string_view format, int width, int height) {
  if (const auto raw = parse_raw_format(format)) return {*raw, width, height};
  if (const auto bayer = parse_bayer_format(format)) {
    return {PixelFormat::Bayer, width, height, *bayer};
  }
  throw std::invalid_argument("unknown format " + std::string(format));
}

Placement Placement::random(Random& random) {
  if (random_int(random, 0, 1) == 0) return aligned();
  return {random_int(random, 0, 17), random_int(random, 0, 19)};
}

HostImage::HostImage(const ImageInfo& info, const Placement& placement)
    : info_(info), placement_(placement) {
  size_t size = 0;
  for (int plane = 0; plane < info.plane_count(); ++plane) {
    offsets_[plane] = round_up(size, kGuardSize) + kGuardSize + placement.offset;
    strides_[plane] = round_up(info.row_bytes(plane) + placement.padding, placement.alignment);
    size = offsets_[plane] + strides_[plane] * info.rows(plane);
  }
  bytes_.assign(size + kGuardSize, kGuardByte);
}

ImageView HostImage::view_at(uint8_t* base) const {
  ImageView view{info_};
  for (int plane = 0; plane < kMaxPlanes; ++plane) {
    if (strides_[plane] != 0) view.planes[plane] = {base + offsets_[plane], strides_[plane]};
  }
  return view;
}

int HostImage::sample(int component, int x, int y) const {
  const auto [data, bytes, big_endian] = locate(view(), component, x, y);
  if (bytes == 1) return data[0];
  return big_endian ? data[0] << 8 | data[1] : data[1] << 8 | data[0];
}

void HostImage::set_sample(int component, int x, int y, int value) {
  const auto [data, bytes, big_endian] = locate(view(), component, x, y);
  data[big_endian ? 1 : 0] = value;
  if (bytes == 2) data[big_endian ? 0 : 1] = value >> 8;
}

int HostImage::component_width(int component) const {
  return ceil_div(info_.width, 1 << info_.layout().components[component].x_shift);
}

int HostImage::component_height(int component) const {
  return ceil_div(info_.height, 1 << info_.layout().components[component].y_shift);
}

template <class Visit>
void HostImage::for_each_row(Visit visit) const {
  const ImageView rows = view();
  for (int plane = 0; plane < info_.plane_count(); ++plane) {
    const size_t row_bytes = info_.row_bytes(plane);
    for (int y = 0; y < info_.rows(plane); ++y) {
      visit(std::span(rows.planes[plane].row(y), row_bytes), plane, y);
    }
  }
}

void HostImage::fill_random(Random& random) {
  for_each_row([&](std::span<uint8_t> row, int /*plane*/, int /*y*/) {
    for (size_t x = 0; x < row.size(); x += 4) {
      const uint32_t noise = random();
      std::memcpy(&row[x], &noise, std::min<size_t>(4, row.size() - x));
    }
  });
}

void HostImage::fill_extremes(Random& random) {
  for_each_row([&](std::span<uint8_t> row, int /*plane*/, int y) {
    for (size_t x = 0; x < row.size(); ++x) {
      const size_t block = (x / 48 + y / 12) % 3;
      row[x] = (block == 2 ? random() % 2 : block) * 0xFF;
    }
  });
}

HostImage HostImage::placed(const Placement& placement) const {
  HostImage copy(info_, placement);
  const ImageView target = copy.view();
  for_each_row([&](std::span<uint8_t> row, int plane, int y) {
    std::ranges::copy(row, target.planes[plane].row(y));
  });
  return copy;
}

bool HostImage::guards_intact() const {
  HostImage blank = *this;
  blank.for_each_row(
      [](std::span<uint8_t> row, int /*plane*/, int /*y*/) { std::ranges::fill(row, kGuardByte); });
  return std::ranges::all_of(blank.bytes_, [](uint8_t byte) { return byte == kGuardByte; });
}

int max_difference(const HostImage& a, const HostImage& b) {
  if (a.info().format != b.info().format || a.info().width != b.info().width ||
      a.info().height != b.info().height) {
    throw std::invalid_argument("the frames differ in format or size");
  }
  int largest = 0;
  for (int c = 0; c < a.info().layout().component_count; ++c) {
    const int width = a.component_width(c);
    for (int y = 0; y < a.component_height(c); ++y) {
      for (int x = 0; x < width; ++x) {
        largest = std::max(largest, std::abs(a.sample(c, x, y) - b.sample(c, x, y)));
      }
    }
  }
  return largest;
}

HostImage load_picture(const std::filesystem::path& path) {
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info(path.c_str(), &width, &height, &channels) == 0) {
    throw std::runtime_error("cannot read " + path.string());
  }
  const int wanted = channels < 3 ? 1 : 3;
  const std::unique_ptr<uint8_t, decltype(&stbi_image_free)> pixels(
      stbi_load(path.c_str(), &width, &height, &channels, wanted), stbi_image_free);
  if (!pixels) throw std::runtime_error("cannot decode " + path.string());
  HostImage picture({wanted == 1 ? PixelFormat::GRAY8 : PixelFormat::RGB, width, height});
  std::memcpy(picture.view().planes[0].data, pixels.get(), picture.info().bytes());
  return picture;
}

HostImage load_raw(const std::filesystem::path& path, const ImageInfo& info) {
  HostImage frame(info);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(frame.view().planes[0].data), info.bytes())) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return frame;
}

HostImage flat_mosaic(std::string_view format, int width, int height,
                      const std::array<int, 3>& color) {
  HostImage mosaic(image_info(format, width, height));
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) mosaic.set_sample(0, x, y, color[color_at(format, x, y)]);
  }
  return mosaic;
}

bool is_flat(const HostImage& picture, const std::vector<int>& color) {
  for (int c = 0; c < std::ssize(color); ++c) {
    for (int y = 0; y < picture.info().height; ++y) {
      for (int x = 0; x < picture.info().width; ++x) {
        if (picture.sample(c, x, y) != color[c]) return false;
      }
    }
  }
  return true;
}

HostImage mosaic_of(const HostImage& picture, std::string_view pattern) {
  const ImageInfo& info = picture.info();
  HostImage mosaic(image_info(pattern, info.width, info.height));
  for (int y = 0; y < info.height; ++y) {
    for (int x = 0; x < info.width; ++x) {
      const int color = color_at(pattern, x, y);
      mosaic.set_sample(0, x, y,
                        picture.sample(info.format == PixelFormat::GRAY8 ? 0 : color, x, y));
    }
  }
  return mosaic;
}

}  // namespace cudacam::test
