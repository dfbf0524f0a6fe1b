#include "core/detect/detection.h"

#include <algorithm>
#include <tuple>

namespace cudacam {

void sort_by_position(Detections& detections) {
  // A detection is large, so each is moved only once. Its address keeps equal ones in their order.
  std::vector<const Detection*> order(detections.size());
  std::ranges::transform(detections, order.begin(), [](const Detection& each) { return &each; });
  std::ranges::sort(order, {}, [](const Detection* each) {
    const auto [x, y, width, height] = each->box;
    return std::tuple(y, x, width, height, each->neighbors, each->held, each);
  });
  Detections sorted;
  sorted.reserve(order.size());
  for (const Detection* each : order) sorted.push_back(*each);
  detections = std::move(sorted);
}

}  // namespace cudacam
