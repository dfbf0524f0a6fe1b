#include "cpu/streaming_copy.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/streaming_copy.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file once for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void stream_lines(uint8_t* to, const uint8_t* from, size_t count) {
  constexpr size_t kLine = 64;
  const hn::CappedTag<uint8_t, kLine> tag;
  const size_t head = std::min(-reinterpret_cast<uintptr_t>(to) % kLine, count);
  const size_t tail = head + (count - head) / kLine * kLine;
  std::memcpy(to, from, head);
  for (size_t i = head; i < tail; i += hn::Lanes(tag))
    hn::Stream(hn::LoadU(tag, from + i), tag, to + i);
  std::memcpy(to + tail, from + tail, count - tail);
}

}  // namespace cudacam::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudacam::cpu {

HWY_EXPORT(stream_lines);

void stream_bytes(uint8_t* to, const uint8_t* from, size_t count) {
  HWY_DYNAMIC_DISPATCH(stream_lines)(to, from, count);
}

void finish_streaming() { hwy::FlushStream(); }

void stream_image(const Workers& workers, const ImageView& from, const ImageView& to) {
  workers.for_rows(from.info, [&](int plane, int begin, int end) {
    const int row_bytes = from.info.row_bytes(plane);
    for (int y = begin; y < end; ++y) {
      stream_bytes(to.planes[plane].row(y), from.planes[plane].row(y), row_bytes);
    }
    finish_streaming();
  });
}

}  // namespace cudacam::cpu
#endif
