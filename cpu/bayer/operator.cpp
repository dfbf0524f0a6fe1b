#include "core/bayer/operator.h"

#include "core/error.h"
#include "cpu/task_queue.h"

namespace cudacam::cpu {

std::unique_ptr<BayerOperator> TaskQueue::create_bayer() {
  throw Error(ErrorKind::Device, "The bayer operation is not written yet");
}

}  // namespace cudacam::cpu
