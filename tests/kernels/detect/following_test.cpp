// Holding and tracking, which run on the host for both back ends.
#include <algorithm>
#include <set>

#include "core/detect/hold.h"
#include "core/detect/tracker.h"
#include "tests/reference/cascade/opencv.h"
#include "tests/support/environment.h"
#include "tests/support/gtest.h"

namespace cudacam::test {
namespace {

constexpr Size kFrame = {4000, 4000};

double iou_of(const Rect& a, const Rect& b) {
  const int width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const int height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  const double shared = std::max(width, 0) * std::max(height, 0);
  return shared / (a.width * a.height + b.width * b.height - shared);
}

bool contains(const Rect& outer, const Rect& inner) { return enclosing(outer, inner) == outer; }

TEST(BoxTree, AgreesWithComparingAllPairs) {
  Random random(random_seed());
  const auto any = [&](int low, int high) { return random_int(random, low, high); };
  const auto any_box = [&] { return Rect{any(-20, 80), any(-20, 80), any(1, 60), any(1, 60)}; };
  for (const int count : {0, 1, 16, 17, 32, 33, 65, 1000}) {
    Detections boxes(count);
    for (Detection& each : boxes) each.box = any_box();
    BoxTree tree(boxes);
    for (int i = 1; i < count; i += 3) tree.remove(i);
    for (int query = 0; query < 200; ++query) {
      const Rect box = any_box();
      double best = 0;
      std::multiset<int> inside;
      for (int i = 0; i < count; ++i) {
        ASSERT_EQ(tree.has(i), i % 3 != 1);
        if (i % 3 == 1) continue;
        best = std::max(best, iou_of(box, boxes[i].box));
        if (contains(box, boxes[i].box)) inside.insert(i);
      }
      const auto match = tree.best_match(box, 0.3);
      EXPECT_EQ(match ? iou_of(box, boxes[match->index].box) : 0, best >= 0.3 ? best : 0);
      std::multiset<int> visited;
      tree.for_each_inside(box, [&](int index) { visited.insert(index); });
      EXPECT_EQ(visited, inside);
    }
  }
}

Detection held(Detection detection) {
  detection.held = true;
  return detection;
}

TEST(Hold, KeepsALostBoxForSoManyFrames) {
  const Detection face{{100, 100, 50, 50}, 7};
  BoxHolder holder;
  EXPECT_EQ(holder.update({face}, 2), Detections{face});
  EXPECT_EQ(holder.update({}, 2), Detections{held(face)});
  EXPECT_EQ(holder.update({face}, 2), Detections{face});
  EXPECT_EQ(holder.repeat(2), Detections{held(face)});
  EXPECT_EQ(holder.update({}, 2), Detections{held(face)});
  EXPECT_EQ(holder.repeat(2), Detections{held(face)});
  EXPECT_EQ(holder.repeat(2), Detections{});
  EXPECT_EQ(holder.update({face}, 0), Detections{face});
  EXPECT_EQ(holder.update({}, 0), Detections{});
}

TEST(Hold, ABoxIsLostBelowThreeTenthsOfOverlap) {
  const Detection before{{200, 100, 30, 30}};
  const Detection enough{{130, 100, 100, 30}};
  const Detection too_wide{{129, 100, 101, 30}};
  BoxHolder holder;
  holder.update({before}, 1);
  EXPECT_EQ(holder.update({enough}, 1), Detections{enough});
  holder.update({before}, 1);
  EXPECT_EQ(holder.update({too_wide}, 1), (Detections{too_wide, held(before)}));
}

class Tracking : public testing::Test {
 protected:
  static constexpr int kPatience = 10;

  /// The ids of the objects that are in view, by their position.
  std::vector<int> see(const Detections& found, int elapsed = 1) {
    tracker_.advance(&found, {0, elapsed}, kPatience);
    std::vector<int> ids;
    for (const Detection& object : tracker_.objects(kFrame, 0))
      ids.push_back(object.id.value_or(0));
    return ids;
  }

  bool is_covered(const Rect& box) const {
    return std::ranges::any_of(tracker_.whereabouts(0.3),
                               [&](const Rect& mask) { return contains(mask, box); });
  }

  static Detection at(int x, int y = 100) { return {{x, y, 100, 100}}; }

  Tracker tracker_;
};

TEST_F(Tracking, AnIdLastsThroughShortMissesAndIsNeverReused) {
  int id = 1;
  EXPECT_EQ(see({at(0)}), std::vector{id});
  for (const int misses : {1, kPatience, kPatience + 1, 0}) {
    for (int i = 1; i <= misses; ++i) {
      EXPECT_TRUE(see({}).empty());
      EXPECT_EQ(is_covered(at(0).box), i <= kPatience);
      EXPECT_EQ(tracker_.objects(kFrame, 3).size(), i <= 3 ? 1 : 0);
    }
    EXPECT_EQ(see({at(0)}), std::vector{misses > kPatience ? ++id : id});
  }
  tracker_.forget();
  EXPECT_EQ(see({at(0)}), std::vector{id + 1});
}

TEST_F(Tracking, AWeakDetectionContinuesATrackButStartsNone) {
  Detection weak = at(0);
  weak.weak = true;
  EXPECT_TRUE(see({weak}).empty());
  EXPECT_EQ(see({at(0)}), std::vector{1});
  EXPECT_EQ(see({weak}), std::vector{1});
}

TEST_F(Tracking, CrossingObjectsKeepTheirIdsWhileOneHidesTheOther) {
  for (const int speed : {10, 15, 30}) {
    tracker_ = {};
    for (int apart = -600; apart <= 600; apart += 2 * speed) {
      const Detection front = at(1000 + apart / 2, 100);
      const Detection back = at(1000 - apart / 2, 104);
      const bool hides = std::abs(apart) < 100;
      EXPECT_EQ(see(hides ? Detections{front} : Detections{front, back}),
                hides ? std::vector{1} : (std::vector{1, 2}));
      EXPECT_TRUE(is_covered(back.box));
    }
  }
}

TEST_F(Tracking, SmoothsJitter) {
  Random random(random_seed());
  int raw = 0;
  int smoothed = 0;
  for (int frame = 0; frame < 300; ++frame) {
    const auto jitter = [&] { return random_int(random, -6, 6); };
    const int size = 100 + 2 * jitter();
    const Detection found{{500 + jitter() - size / 2, 500 + jitter() - size / 2, size, size}};
    EXPECT_EQ(see({found}), std::vector{1});
    const auto error = [](const Rect& box) {
      return std::abs(box.x - 450) + std::abs(box.width - 100);
    };
    raw += error(found.box);
    smoothed += error(tracker_.objects(kFrame, 0).at(0).box);
  }
  EXPECT_LT(smoothed, 0.6 * raw);
}

TEST_F(Tracking, CoversAMovingObjectBetweenSearches) {
  for (const auto& [interval, speed] : {std::pair{5, 10}, {5, 24}, {10, 14}, {15, 4}, {100, 0}}) {
    tracker_ = {};
    for (int frame = 0; frame < 220 && frame * speed < 2200; ++frame) {
      const Detection object = at(frame * speed);
      if (frame % interval == 0) {
        EXPECT_EQ(see({object}), std::vector{1});
      } else {
        tracker_.advance(nullptr, {}, kPatience);
      }
      EXPECT_TRUE(is_covered(object.box)) << "interval " << interval << ", frame " << frame;
    }
  }
}

TEST_F(Tracking, FollowsAnObjectThatLeavesItsBoxBetweenSearches) {
  for (const auto& [interval, speed] : {std::pair{3, 35}, {5, 26}, {10, 15}, {10, 35}}) {
    tracker_ = {};
    for (int frame = 0; frame < 5 * interval; ++frame) {
      SCOPED_TRACE(testing::Message() << "interval " << interval << ", frame " << frame);
      const Detection object = at(frame * speed);
      if (frame % interval == 0) {
        EXPECT_EQ(see({object}), std::vector{1});
      } else {
        tracker_.advance(nullptr, {}, kPatience);
      }
      // Its speed is known from the second search.
      EXPECT_TRUE(is_covered(object.box) || frame < interval);
    }
  }
}

TEST_F(Tracking, AnObjectThatWasOnlyMissedStaysCoveredWhenANewOneTakesItsId) {
  see({at(0)});
  EXPECT_EQ(see({at(150)}, 5), std::vector{1});
  EXPECT_TRUE(is_covered(at(0).box));
  EXPECT_EQ(tracker_.objects(kFrame, kPatience).size(), 1);
  EXPECT_EQ(see({at(0), at(180)}), (std::vector{2, 1}));
}

TEST_F(Tracking, AStillNewcomerDoesNotInheritTheLeapAsItsSpeed) {
  see({at(0)});
  for (int search = 0; search < 4; ++search) {
    see({at(350)}, 10);
    EXPECT_EQ(tracker_.objects(kFrame, 0).at(0).box, at(350).box);
  }
}

TEST_F(Tracking, NoObjectLeapsWithinOneFrameOrAfterAMiss) {
  see({at(0)});
  EXPECT_EQ(see({at(110)}), std::vector{2});
  see({});
  EXPECT_EQ(see({at(260)}, 5), std::vector{3});
}

TEST_F(Tracking, LooksAheadOverDroppedFrames) {
  for (const int x : {0, 30, 60}) see({at(x)});
  EXPECT_EQ(see({at(240)}, 6), std::vector{1});
}

/// Work that grew with the square of these counts would take minutes.
TEST_F(Tracking, LargeCrowdsAndPilesAreNotQuadratic) {
  constexpr int kSide = 250;
  constexpr int kCount = kSide * kSide;
  for (const int spacing : {15, 1, 0}) {
    tracker_ = {};
    BoxHolder holder;
    for (const int shift : {0, 2}) {
      Detections crowd;
      for (int i = 0; i < kCount; ++i) {
        crowd.push_back({{i % kSide * spacing + shift, i / kSide * spacing, 60, 60}});
      }
      const std::vector<int> ids = see(crowd);
      EXPECT_EQ(ids.size(), kCount);
      EXPECT_LE(std::ranges::max(ids), kCount + (spacing == 1 ? 2 * kSide : 0));
      EXPECT_EQ(holder.update(crowd, 10).size(), kCount);
    }
  }
}

}  // namespace
}  // namespace cudacam::test
