#include "core/bayer/operator.h"

#include "core/error.h"
#include "cuda/stream.h"

namespace cudacam::cuda {

std::unique_ptr<BayerOperator> Stream::create_bayer() {
  throw Error(ErrorKind::Device, "The bayer operation is not written yet");
}

}  // namespace cudacam::cuda
