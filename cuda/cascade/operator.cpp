#include "core/cascade/operator.h"

#include "core/error.h"
#include "cuda/stream.h"

namespace cudacam::cuda {

std::unique_ptr<CascadeOperator> Stream::create_cascade() {
  throw Error(ErrorKind::Device, "The cascade operation is not written yet");
}

}  // namespace cudacam::cuda
