#include "core/detect/tracker.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

namespace cudacam {
namespace {

constexpr double kLeastIou = 0.2;
// The shares of a detection's surprise that a track adopts.
constexpr float kCenterGain = 0.6F;
constexpr float kVelocityGain = 0.25F;
constexpr float kSizeGain = 0.3F;
/// For each frame since a track was last seen, as a share of its size.
constexpr float kGrowth = 0.05F;
/// Until its second search a track's motion is unknown, so its mask spreads on each side by this
/// share of its size for each frame, up to a limit.
constexpr double kFirstSpread = 0.15;
constexpr double kMostFirstSpread = 0.75;
/// Frames after which a track's box neither grows nor moves any further.
constexpr int kLongestGuess = 60;
/// A box that had grown more could not reach `kLeastIou` with its own object.
constexpr float kMostGrowthForPairing = 2;
/// Boxes that are enlarged so much for each frame between two searches still pair if their object
/// moves by 0.4 of its size a frame.
constexpr float kLeapScale = 0.6F;
constexpr float kMostLeapScale = 6;
/// A track that has lost so many detections to better ones takes the next at once. Otherwise a
/// pile of tracks could all ask again for every detection.
constexpr int kMostRetries = 8;

int nearest(float value) { return static_cast<int>(std::lround(value)); }

Rect moved(Rect box, float dx, float dy) {
  box.x += nearest(dx);
  box.y += nearest(dy);
  return box;
}

/// Adds `share` of its size on each side.
Rect widened(const Rect& box, double share) {
  const auto dx = static_cast<int>(std::ceil(box.width * share));
  const auto dy = static_cast<int>(std::ceil(box.height * share));
  return {box.x - dx, box.y - dy, box.width + 2 * dx, box.height + 2 * dy};
}

}  // namespace

void Tracker::Axis::correct(int start, int length, int elapsed, float velocity_gain) {
  const float predicted = center + velocity * elapsed;
  const float surprise = start + 0.5F * length - predicted;
  center = predicted + std::max(kCenterGain, velocity_gain) * surprise;
  velocity += velocity_gain * surprise / elapsed;
  size += kSizeGain * (length - size);
}

Rect Tracker::Track::box(float scale, int elapsed) const {
  const auto start = [&](const Axis& axis) {
    return nearest(axis.center + axis.velocity * elapsed - axis.size * scale / 2);
  };
  return {start(x), start(y), nearest(x.size * scale), nearest(y.size * scale)};
}

Rect Tracker::Track::predicted_box() const { return box(1, age); }

float Tracker::Track::growth() const { return 1 + kGrowth * age; }

void Tracker::Track::correct(const Detection& detection) {
  // The first matches are all that is known of the velocity, so they count for more.
  adopt(detection, std::max(kVelocityGain, 1.0F / ++matches));
}

void Tracker::Track::leap_to(const Detection& detection) {
  adopt(detection, 1);
  matches = 0;  // The next search measures the velocity afresh.
}

void Tracker::Track::adopt(const Detection& detection, float velocity_gain) {
  x.correct(detection.box.x, detection.box.width, age, velocity_gain);
  y.correct(detection.box.y, detection.box.height, age, velocity_gain);
  const Detection earlier = std::exchange(latest, detection);
  latest.id = earlier.id;
  latest.first_seen = earlier.first_seen;
  age = frames_lost = 0;
}

void Tracker::start_track(const Detection& detection) {
  const auto [x, y, width, height] = detection.box;
  const auto axis = [](float start, float length) { return Axis{start + length / 2, length}; };
  tracks_.push_back({detection, axis(x, width), axis(y, height)});
}

void Tracker::stamp(Track& seen, uint64_t timestamp) {
  seen.latest.last_seen = timestamp;
  if (seen.latest.id) return;
  seen.latest.id = std::exchange(next_id_, next_id_ % INT_MAX + 1);
  seen.latest.first_seen = timestamp;
}

/// Gives the tracks that are still without a detection one each, the best pairs first.
template <class Expected, class Accept>
void Tracker::pair_up(BoxTree& unpaired, int most_frames_lost, Expected expected_box,
                      Accept accept) {
  struct Pair {
    BoxTree::Match match;
    int track;
    int retries;

    /// Of equal pairs, the older track's is the better.
    bool operator<(const Pair& other) const {
      return std::tie(match.iou, other.track) < std::tie(other.match.iou, track);
    }
  };
  std::priority_queue<Pair> pairs;
  const auto settle = [&](int track, int index) {
    accept(tracks_[track], index);
    unpaired.remove(index);
  };
  const auto propose = [&](int track, int retries) {
    const auto match = unpaired.best_match(expected_box(tracks_[track]), kLeastIou);
    if (!match) return;
    if (retries == kMostRetries) return settle(track, match->index);
    pairs.push({*match, track, retries});
  };
  for (int track = 0; track < std::ssize(tracks_); ++track) {
    if (tracks_[track].age > 0 && tracks_[track].frames_lost <= most_frames_lost) propose(track, 0);
  }
  while (!pairs.empty()) {
    const Pair pair = pairs.top();
    pairs.pop();
    if (unpaired.has(pair.match.index)) {
      settle(pair.track, pair.match.index);
    } else {
      propose(pair.track, pair.retries + 1);
    }
  }
}

/// Between searches that are frames apart, an object may leave its box altogether.
void Tracker::follow_leaps(const Detections& found, BoxTree& unpaired) {
  const auto just_lost = std::ranges::find(tracks_, 1, &Track::frames_lost);
  if (just_lost == tracks_.end()) return;
  const float scale = std::min(kLeapScale * just_lost->age, kMostLeapScale);
  if (scale <= 1) return;
  Detections enlarged = found;
  for (Detection& each : enlarged) each.box = widened(each.box, (scale - 1) / 2);
  BoxTree newcomers(enlarged);
  for (int i = 0; i < std::ssize(found); ++i) {
    if (!unpaired.has(i) || found[i].weak) newcomers.remove(i);
  }
  // The newcomer may be another object after all, so the old place stays covered.
  std::vector<Track> left_behind;
  const auto leap = [&](Track& track, int index) {
    left_behind.emplace_back(track).latest.id.reset();
    track.leap_to(found[index]);
    unpaired.remove(index);
  };
  pair_up(newcomers, 1, [&](const Track& track) { return track.box(scale); }, leap);
  tracks_.insert(tracks_.end(), left_behind.begin(), left_behind.end());
}

void Tracker::advance(const Detections* found, FrameTime time, int patience) {
  for (Track& track : tracks_) {
    track.age = std::min(track.age + std::min(time.elapsed, kLongestGuess), kLongestGuess);
    if (found || track.frames_lost > 0) ++track.frames_lost;
  }
  if (found) {
    // Looking ahead first keeps crossing objects apart. The rest may have stopped or turned.
    BoxTree unpaired(*found);
    const auto correct = [&](Track& track, int index) { track.correct((*found)[index]); };
    const auto grown_box = [](const Track& track) {
      return track.box(std::min(track.growth(), kMostGrowthForPairing));
    };
    pair_up(unpaired, INT_MAX, std::mem_fn(&Track::predicted_box), correct);
    pair_up(unpaired, INT_MAX, grown_box, correct);
    follow_leaps(*found, unpaired);
    for (int i = 0; i < std::ssize(*found); ++i) {
      if (unpaired.has(i) && !(*found)[i].weak) start_track((*found)[i]);
    }
  }
  for (Track& track : tracks_) {
    if (track.age == 0) stamp(track, time.timestamp);
  }
  std::erase_if(tracks_, [&](const Track& track) { return track.frames_lost > patience; });
}

Detections Tracker::objects(Size frame, int hold) const {
  Detections objects;
  for (const Track& track : tracks_) {
    if (track.frames_lost > hold || !track.latest.id) continue;
    Detection& object = objects.emplace_back(track.latest);
    object.box = Geometry::identity(frame).to_output(track.box()).value_or(object.box);
    object.held = track.age > 0;
  }
  sort_by_position(objects);
  return objects;
}

std::vector<Rect> Tracker::whereabouts(double margin) const {
  std::vector<Rect> boxes;
  for (const Track& track : tracks_) {
    const bool is_new = track.matches == 0 && track.frames_lost == 0;
    const double spread = is_new ? std::min(kFirstSpread * track.age, kMostFirstSpread) : 0;
    const double share = margin + spread + (track.growth() - 1) / 2;
    // The smoothed box alone would trail an object that speeds up.
    const Rect last = enclosing(widened(track.box(), share), widened(track.latest.box, share));
    boxes.push_back(
        enclosing(last, moved(last, track.x.velocity * track.age, track.y.velocity * track.age)));
  }
  return boxes;
}

}  // namespace cudacam
