// Copies that bypass the cache. An ordinary store first reads the line that it is about to
// overwrite, which doubles the traffic for a frame that the cache cannot keep anyway.
#pragma once

#include "core/workers.h"

namespace cudacam::cpu {

/// Like memcpy. Call `finish_streaming` before another thread or a GPU reads the bytes.
void stream_bytes(uint8_t* to, const uint8_t* from, size_t count);
void finish_streaming();

/// Like `Workers::copy`, for a frame that no CPU will read soon.
void stream_image(const Workers& workers, const ImageView& from, const ImageView& to);

}  // namespace cudacam::cpu
