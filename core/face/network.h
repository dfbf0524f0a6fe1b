// The weights of the YuNet face network, in either of its published sizes.
#pragma once

#include <array>
#include <new>
#include <string>
#include <string_view>
#include <vector>

namespace cudacam::face {

inline constexpr int kTaps = 9;  ///< of a 3x3 window, row by row
inline constexpr int kColors = 3;
inline constexpr int kStemChannels = 16;
inline constexpr int kFeatureChannels = 64;

/// Faces are found at the strides 8, 16 and 32.
inline constexpr int kLevels = 3;
inline constexpr int kLandmarks = 5;

/// A level's four heads are kept as the channels of one unit.
enum HeadChannel {
  kClass = 0,
  kObjectness = 1,
  kBox = 2,
  kLandmark = 6,
  kHeadChannels = kLandmark + 2 * kLandmarks,
};

/// So that no vector load of weights straddles two cache lines.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kLine)); }
  void deallocate(T* values, size_t /*count*/) { operator delete(values, kLine); }
  bool operator==(const LineAllocator&) const = default;
};

using Weights = std::vector<float, LineAllocator<float>>;

struct Convolution {
  /// A row for each value that an output is made from, and a column for each output channel.
  Weights weights;
  std::vector<float> bias;

  int outputs() const { return static_cast<int>(bias.size()); }
  int inputs() const { return static_cast<int>(weights.size() / bias.size()); }
  float weight(int input, int output) const { return weights[input * outputs() + output]; }
};

/// A 1x1 convolution, then a depthwise 3x3 one with a pixel of zero padding, then ReLU.
struct Unit {
  Convolution pointwise;
  Convolution depthwise;  ///< Its inputs are the taps.
};

struct Level {
  std::vector<Unit> backbone;  ///< two units
  /// The first unit's output also goes to the next finer level. The large size has a second.
  std::vector<Unit> neck;
  Unit heads;  ///< without ReLU
};

struct Network {
  /// 3x3 with a stride of 2, then ReLU. Its inputs are blue, green and red of each tap in turn.
  Convolution stem;
  Unit stem_unit;
  std::vector<Unit> trunk;            ///< the four units at stride 4
  std::array<Level, kLevels> levels;  ///< the finest first

  bool is_large() const { return levels[0].neck.size() == 2; }
};

/// The channels that go into the trunk, and those that come out of each of its units.
inline constexpr std::array kSmallTrunk = {16, 16, 32, 32, 64};
inline constexpr std::array kLargeTrunk = {16, 16, 64, 64, 64};

inline constexpr char kDefaultModel[] = "face_detection_yunet_2023mar.onnx";
inline constexpr size_t kMaxModelBytes = 4 << 20;

/// Throws unless the bytes are an ONNX file of this network.
Network parse_network(std::string_view bytes);

/// A bare name is looked for in the working folder, and in cudacam/ under the data folders.
Network load_network(const std::string& model_file);

}  // namespace cudacam::face
