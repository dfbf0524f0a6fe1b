// The three elements in a row.
#include "tests/elements/scenarios.h"

namespace cudacam::test {
namespace {

INSTANTIATE_SCENARIOS(Chain, "cudabayer2rgb ! cudaconvolve filter=unsharp ! cudacascade", "rggb",
                      "amount", {"0.5", "2"}, true);

}  // namespace
}  // namespace cudacam::test
