// What docs/building.md promises of the build's options.
#include <algorithm>

#include "core/error.h"
#include "tests/docs/command.h"
#include "tests/support/environment.h"

namespace cudacam::test {
namespace {

class Building : public CommandTest {};

TEST_F(Building, AllArchitecturesAreOrinTooAndPtxForEveryCardFromTuringOn) {
  const std::string root = std::filesystem::absolute(source_file("meson.build")).parent_path();
  if (Command(folder(), concat("command -v meson && '", root, "/build-aux/find-nvcc'"))
          .exit_status() != 0) {
    GTEST_SKIP() << "needs Meson and a CUDA toolkit";
  }
  run(concat("meson setup -Dcuda=enabled -Dtests=disabled -Dgpu_archs=all build '", root, "'"));
  const std::vector<std::string> codes =
      matches(R"(,code=(\w+))", read_text(folder() / "build/build.ninja"));
  for (const char* code : {"compute_75", "sm_75", "sm_80", "sm_87", "sm_90"}) {
    EXPECT_GT(std::ranges::count(codes, code), 0) << code;
  }
}

TEST_F(Building, ThePluginExportsOnlyItsEntryPoints) {
  const std::string symbols = run(
      "nm --dynamic --defined-only \"$(gst-inspect-1.0 cudacam | sed -n 's/^ *Filename *//p')\"");
  EXPECT_EQ(
      matches(R"((\S+)$)", symbols),
      (std::vector<std::string>{"gst_plugin_cudacam_get_desc", "gst_plugin_cudacam_register"}));
}

}  // namespace
}  // namespace cudacam::test
