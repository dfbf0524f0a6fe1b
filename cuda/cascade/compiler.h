#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/cascade/flat_tree.h"
#include "cuda/cascade/job.h"

namespace cudacam::cuda {

struct CompiledModel {
  cascade::Ballot ballot;
  VoterKind voter;
  std::vector<DeviceStage> stages = {};
  std::unique_ptr<EarlyCode> early = {};
  std::array<std::vector<HaarRound>, 2> rounds = {};  ///< for steps 1 and 2
  std::array<std::vector<LbpStump>, 2> stumps = {};   ///< likewise
  std::vector<uint32_t> left_codes = {};
};

/// Keeps its last result: compiling takes as long as many frames, and every stream of a device
/// asks for the same.
class ModelCompiler {
 public:
  struct Request {
    std::shared_ptr<const cascade::Model> model;
    Layouts layouts;
    /// Whether to pick the fastest voter that can run the model, or else the general one.
    bool may_specialize = true;

    bool operator==(const Request&) const = default;
  };

  std::shared_ptr<const CompiledModel> compile(const Request& request);

 private:
  std::mutex mutex_;
  Request last_request_;
  std::shared_ptr<const CompiledModel> last_result_;
};

}  // namespace cudacam::cuda
