#include "core/cascade/operator.h"

#include "core/error.h"
#include "cpu/task_queue.h"

namespace cudacam::cpu {

std::unique_ptr<CascadeOperator> TaskQueue::create_cascade() {
  throw Error(ErrorKind::Device, "The cascade operation is not written yet");
}

}  // namespace cudacam::cpu
