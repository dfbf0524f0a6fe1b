// The detector's two contacts with frames: reading them as grey, and drawing boxes on them.
#pragma once

#include "core/image.h"

namespace cudacam::cascade {

/// One component of a frame.
struct Samples {
  Samples() = default;
  Samples(const ImageView& frame, int index);

  CUDACAM_INLINE uint8_t* at(int x, int y) const {
    return plane.row(y >> component.y_shift) + component.offset +
           (x >> component.x_shift) * component.step;
  }

  Plane plane;
  Component component;
};

/// Reads any format but Bayer as 8-bit grey.
class GrayReader {
 public:
  explicit GrayReader(const ImageView& frame);

  /// Whether the frame's first plane is that grey already.
  bool is_identity() const { return !color_ && !wide_ && samples_[0].component.step == 1; }

  CUDACAM_INLINE uint8_t operator()(int x, int y) const {
    const auto read = [&](const Samples& samples) -> int {
      const uint8_t* bytes = samples.at(x, y);
      return wide_ ? (bytes[0] + 256 * bytes[1] + 128) / 257 : bytes[0];
    };
    if (!color_) return read(samples_[0]);
    return (kGrayRed * read(samples_[0]) + kGrayGreen * read(samples_[1]) +
            kGrayBlue * read(samples_[2]) + (1 << (kGrayShift - 1))) >>
           kGrayShift;
  }

 private:
  Samples samples_[3];
  bool color_;
  bool wide_;
};

/// Outlines boxes on any format but Bayer: in green, or in white on grey. Alpha is left alone.
class Pen {
 public:
  static constexpr int kThickness = 2;

  explicit Pen(const ImageView& frame);

  /// Paints the pixels just inside a box's edges, or the share of them that `worker` takes.
  CUDACAM_INLINE void outline(const Rect& box, int worker = 0, int workers = 1) const {
    for (int inset = 0; inset < kThickness && inset < box.width && inset < box.height; ++inset) {
      for (int x = box.x + worker; x < box.x + box.width; x += workers) {
        paint(x, box.y + inset);
        paint(x, box.y + box.height - 1 - inset);
      }
      for (int y = box.y + worker; y < box.y + box.height; y += workers) {
        paint(box.x + inset, y);
        paint(box.x + box.width - 1 - inset, y);
      }
    }
  }

 private:
  CUDACAM_INLINE void paint(int x, int y) const {
    if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
    for (int i = 0; i < 3; ++i) {
      if (i > 0 && gray_) break;
      uint8_t* bytes = samples_[i].at(x, y);
      bytes[0] = ink_[i];
      if (wide_) bytes[1] = ink_[i];
    }
  }

  Samples samples_[3];
  uint8_t ink_[3] = {};
  int width_;
  int height_;
  bool gray_;
  bool wide_;
};

}  // namespace cudacam::cascade
