// The adaptive method's planes in shared memory: a window that slides down a strip of the frame.
//
// In each round every step makes `kRows` new rows of cells, as far ahead of the finished ones as
// the later steps need. The rows that they will read again move up between rounds, so nothing is
// worked out twice but the margins at the strip's sides.
#pragma once

#include "cuda/bayer/formulas.cuh"

namespace cudacam::cuda::bayer::adaptive {

/// How many rows a step is ahead. `OppositeColor`'s margin is partly meaningless, which a row that
/// is kept must not be, so the steps before it are one further on.
template <class Step>
inline constexpr int kLead = Step::kMargin + (std::is_same_v<Step, OppositeColor> ? 0 : 1);
inline constexpr int kMosaicLead = kMargin + 1;

/// Planes that are made by one step, and slide together. Their rows are interleaved.
struct Sheet {
  int first_plane;
  int planes;
  int lead;
  int first_row;  ///< that any step reads

  constexpr int kept_rows() const { return lead - first_row; }
};

inline constexpr Sheet kSheets[] = {
    {mosaic().first_plane, 4, kMosaicLead, -1},
    {Differences::kFirstPlane, 8, kLead<Differences>, kLead<FirstGreen> - 2},
    {Weights::kFirstPlane, 8, kLead<Weights>, -1},
    {FirstGreen::kFirstPlane, 6, kLead<FirstGreen>, -1},
    {Laplacians::kFirstPlane, 4, kLead<Laplacians>, kLead<FinalGreen> - 2}};
inline constexpr int kSheetCount = std::size(kSheets);

/// Two planes that are read at the same offsets are a pair, and share 8-byte loads. These count the
/// rows of such pairs that come before a sheet.
constexpr int start_of(int sheet, int rows) {
  int start = 0;
  for (int i = 0; i < sheet; ++i) start += kSheets[i].planes / 2 * (kSheets[i].kept_rows() + rows);
  return start;
}

/// Where a plane lies, in rows of pairs.
struct Home {
  int origin;
  int pitch;
  int half;
};

constexpr Home home_of(int plane, int rows) {
  // The final green, its slope and the opposite colour overwrite the first green's sheet, behind
  // the rows that are still to be read.
  if (plane >= FinalGreen::kFirstPlane) plane -= FinalGreen::kFirstPlane - FirstGreen::kFirstPlane;
  int index = kSheetCount - 1;
  while (kSheets[index].first_plane > plane) --index;
  const Sheet sheet = kSheets[index];
  const int pitch = sheet.planes / 2;
  const int origin = start_of(index, rows) - sheet.first_row * pitch;
  const int place = plane - sheet.first_plane;
  const int x = place & 1;
  const int y = place >> 1 & 1;
  // Most steps read these at the red and blue sites only, or at the green ones.
  if (sheet.first_plane == mosaic().first_plane || sheet.first_plane == Weights::kFirstPlane)
    return {origin + place / 4 * 2 + (x ^ y), pitch, y};
  if (plane - place % 4 == difference(1).first_plane) return {origin + 2 + x, pitch, y};
  return {origin + place / 2, pitch, x};
}

struct Homes {
  Home of[ColorsAtGreen::kFirstPlane];
};

/// A table, since inlining `home_of` at every read would take the compiler minutes.
template <int kRows>
__device__ constexpr Homes kHomes = [] {
  Homes homes{};
  for (int plane = 0; plane < ColorsAtGreen::kFirstPlane; ++plane) {
    homes.of[plane] = home_of(plane, kRows);
  }
  return homes;
}();

/// A warp spans the strip and its margins. A thread takes `kAcross` x `kDown` cells at once, and
/// they share most of their reads and many of their sums.
template <int kWarpCount, int kCellsAcross, int kCellsDown>
struct Window {
  static constexpr int kWarps = kWarpCount;
  static constexpr int kAcross = kCellsAcross;
  static constexpr int kDown = kCellsDown;
  static constexpr int kThreads = kWarps * kWarpSize;
  static constexpr int kPitch = kAcross * kWarpSize;
  static constexpr int kColumns = kPitch - 2 * kMargin;
  static constexpr int kRows = kWarps * kDown;
  static constexpr int kSharedBytes = start_of(kSheetCount, kRows) * kPitch * sizeof(float2);
  static_assert(kRows >= kSheets[0].kept_rows());

  /// One cell, `across` to the right of a thread's first.
  struct Cell {
    float2* column;
    int row;
    int across = 0;
    int down = 0;

    __device__ __forceinline__ Cell moved(int x, int y) const {
      return {column, row, across + x, down + y};
    }

    __device__ __forceinline__ bool is_left_of_pair() const { return across == 0; }

    __device__ __forceinline__ float2& pair_at(const Home& home) const {
      return (column + row * home.pitch *
                           kPitch)[(home.origin + down * home.pitch) * kPitch + place_of(across)];
    }

    __device__ __forceinline__ float operator()(Field field, int x, int y) const {
      const Home home = kHomes<kRows>.of[field.plane_at(x, y)];
      const float2 pair = moved(x >> 1, y >> 1).pair_at(home);
      return home.half == 0 ? pair.x : pair.y;
    }

    /// Fills the planes from `first_plane` on.
    template <int kCount>
    __device__ __forceinline__ void write(int first_plane, const Results<kCount>& results) const {
      const Home* homes = kHomes<kRows>.of + first_plane;
      float2 pairs[kCount / 2];
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        float2& pair = pairs[homes[i].origin - homes[0].origin];
        (homes[i].half == 0 ? pair.x : pair.y) = results.planes[i];
      }
#pragma unroll
      for (int i = 0; i < kCount / 2; ++i) (&pair_at(homes[0]))[i * kPitch] = pairs[i];
    }
  };

  /// `column` is an even number if threads take two.
  __device__ __forceinline__ Cell cell(int column, int row) const {
    return {pairs + (column + kAcross * kWarpSize) / unsigned{kAcross} - kWarpSize, row};
  }

  /// Moves the rows that are kept to the top. All threads must call it. Those that are still
  /// reading the window need no barrier before it, and new rows may be written straight after it.
  __device__ __forceinline__ void slide() const { slide(std::make_index_sequence<kSheetCount>()); }

  float2* pairs;

 private:
  /// Where in its row a column is. The threads' left cells come first and then their right ones, so
  /// that no read meets a bank conflict.
  __device__ static constexpr int place_of(int column) {
    const unsigned index = column + kMargin + kAcross;
    return static_cast<int>(index / kAcross + index % kAcross * kWarpSize) - 1;
  }

  template <int kIndex>
  struct KeptRows {
    static constexpr int kStart = start_of(kIndex, kRows) * kPitch;
    static constexpr int kRowPieces = kSheets[kIndex].planes * kPitch / 4;
    static constexpr int kPieces = kSheets[kIndex].kept_rows() * kRowPieces;

    float4* top;
    float4 pieces[ceil_div(kPieces, kThreads)];

    __device__ __forceinline__ explicit KeptRows(float2* window)
        : top(reinterpret_cast<float4*>(window + kStart)) {
      for_each([&](float4& piece, int at) { piece = top[kRows * kRowPieces + at]; });
    }

    __device__ __forceinline__ void move_up() {
      for_each([&](const float4& piece, int at) { top[at] = piece; });
    }

    template <class Action>
    __device__ __forceinline__ void for_each(const Action& action) {
#pragma unroll
      for (int first = 0; first < kPieces; first += kThreads) {
        const int at = first + threadIdx.y * kWarpSize + threadIdx.x;
        if (first + kThreads <= kPieces || at < kPieces) action(pieces[first / kThreads], at);
      }
    }
  };

  template <size_t... kIndices>
  __device__ __forceinline__ void slide(std::index_sequence<kIndices...> /*sheets*/) const {
    [](auto... kept) {
      __syncthreads();
      (kept.move_up(), ...);
    }(KeptRows<kIndices>(pairs)...);
  }
};

}  // namespace cudacam::cuda::bayer::adaptive
