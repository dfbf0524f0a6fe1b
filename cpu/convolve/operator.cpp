#include "core/convolve/operator.h"

#include "core/error.h"
#include "cpu/task_queue.h"

namespace cudacam::cpu {

std::unique_ptr<ConvolveOperator> TaskQueue::create_convolve() {
  throw Error(ErrorKind::Device, "The convolve operation is not written yet");
}

}  // namespace cudacam::cpu
