#include "core/convolve/operator.h"

#include "core/error.h"
#include "cuda/stream.h"

namespace cudacam::cuda {

std::unique_ptr<ConvolveOperator> Stream::create_convolve() {
  throw Error(ErrorKind::Device, "The convolve operation is not written yet");
}

}  // namespace cudacam::cuda
