#include <gtest/gtest.h>

#include "gst/meta/following.h"
#include "gst/meta/regions.h"
#include "gst/support/handles.h"

namespace cudacam::test {
namespace {

TEST(SearchMarks, ThePixelsByWhichARegionMayBeOffGrowWithThePicture) {
  const gst::BufferRef frame(gst_buffer_new());
  gst::mark_as_searched(frame.get(), nullptr, {640, 480});
  auto* mark = gst::metas_of<gst::SearchMark>(frame.get(), gst::SearchMark::api()).at(0);
  mark->slack = 1;
  gst::move_metas(frame.get(), frame.get(), {640, 480},
                  {{20, 30, 200, 100}, Direction::Right, {350, 400}});
  EXPECT_EQ(mark->size, (Size{350, 400}));
  EXPECT_EQ(mark->slack, 4);
}

}  // namespace
}  // namespace cudacam::test
