#include "cuda/cascade/compiler.h"

#include <algorithm>

#include "cuda/cascade/early_code.h"
#include "cuda/cascade/late_code.h"

namespace cudacam::cuda {
namespace {

using namespace cascade;

void specialize_haar(const Model& model, const Layouts& layouts, CompiledModel& compiled) {
  const auto trees = flatten_trees(model, compiled.ballot, layouts);
  if (!trees) return;
  const bool as_stumps = are_trained_stumps(*trees);
  compiled.early = write_early_haar(model, *trees, as_stumps);
  if (!compiled.early) return;
  compiled.voter = as_stumps ? VoterKind::HaarStumps : VoterKind::HaarTrees;
  const auto lanes = [&] {
    return static_cast<int>(compiled.rounds[0].size()) * HaarRound::kLanes;
  };
  for (DeviceStage& stage : compiled.stages) {
    const auto own = std::span(*trees).subspan(stage.first_node, stage.node_count);
    for (const FlatTree& tree : own) stage.first_total += tree.first_vote;
    stage.first_node = lanes();
    for (int step = 1; step <= 2; ++step) write_rounds(own, step, compiled.rounds[step - 1]);
    stage.node_count = lanes() - stage.first_node;
  }
}

LbpStump lbp_stump(const LbpNode& node) {
  const auto& [columns, rows] = node.grid;
  return {4 * (rows[0] + columns[0]), 4 * (rows[1] - rows[0]),
          static_cast<int>(4 * ((columns[1] - columns[0]) << 16 | (columns[2] - columns[0]))),
          static_cast<uint32_t>(node.votes[0]) - node.votes[1]};
}

void specialize_lbp(const Model& model, const Layouts& layouts, CompiledModel& compiled) {
  const Ballot& ballot = compiled.ballot;
  if (!ballot.only_stumps) return;
  for (int i = 0; i < 2; ++i) {
    for (const LbpNode& node : compile_nodes<LbpNode>(model, ballot, layouts[i])) {
      compiled.stumps[i].push_back(lbp_stump(node));
    }
  }
  for (const Node& node : model.nodes) {
    std::ranges::copy(node.left_codes, std::back_inserter(compiled.left_codes));
  }
  compiled.early = write_early_lbp(model, compiled.stumps);
  if (!compiled.early) return;
  compiled.voter = VoterKind::LbpStumps;
  for (DeviceStage& stage : compiled.stages) {
    for (int i = 0; i < stage.node_count; ++i) {
      stage.first_total += ballot.votes[2 * (stage.first_node + i) + 1];
    }
  }
}

CompiledModel compile_model(const Model& model, const Layouts& layouts, bool may_specialize) {
  const bool haar = model.kind == FeatureKind::Haar;
  CompiledModel compiled{Ballot(model), haar ? VoterKind::AnyHaar : VoterKind::AnyLbp};
  for (const Gate& gate : compiled.ballot.gates) {
    compiled.stages.push_back(
        {gate.reject_below, gate.accept_from, gate.stage.first_tree, gate.stage.tree_count, 0});
  }
  if (may_specialize && model.stages.size() <= EarlyCode::kMaxStages) {
    (haar ? specialize_haar : specialize_lbp)(model, layouts, compiled);
  }
  if (compiled.early) std::ranges::copy(compiled.stages, compiled.early->stages);
  return compiled;
}

}  // namespace

std::shared_ptr<const CompiledModel> ModelCompiler::compile(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (request != last_request_) {
    last_result_ = std::make_shared<const CompiledModel>(
        compile_model(*request.model, request.layouts, request.may_specialize));
    last_request_ = request;
  }
  return last_result_;
}

}  // namespace cudacam::cuda
