#include "tests/elements/scenarios.h"

namespace cudacam::test {
namespace {

INSTANTIATE_SCENARIOS(Bayer, "cudabayer2rgb", "rggb", "method", {"bilinear", "malvar"});

}  // namespace
}  // namespace cudacam::test
