// The adaptive method in one pass: a block walks down strips of the frame, and takes their rows
// through all the steps in shared memory.
#include <algorithm>

#include "cuda/bayer/adaptive_window.cuh"
#include "cuda/bayer/develop.cuh"
#include "cuda/bayer/load.cuh"

namespace cudacam::cuda::bayer {
namespace {

using adaptive::kMargin;

// Each is the largest that a kind of card can hold.
using LargeWindow = adaptive::Window<8, 2, 3>;    // 227 KB: Hopper
using MediumWindow = adaptive::Window<10, 1, 2>;  // 99 KB: Ampere, Ada
using SmallWindow = adaptive::Window<5, 1, 2>;    // 64 KB: Turing
static_assert(LargeWindow::kSharedBytes <= 227 << 10 && MediumWindow::kSharedBytes <= 99 << 10 &&
              SmallWindow::kSharedBytes <= 64 << 10);

/// The rows that a window slides through before it finishes its first.
constexpr int kRunUp = adaptive::kMosaicLead + kMargin;

/// A part of a strip, in cells. Its rows count from 0 in the direction of the walk.
struct Stretch {
  const BayerPlan& plan;
  int left;
  int top;
  int rows;

  __device__ int x_of(int column) const { return 2 * (left + column); }
  __device__ int y_of(int pixel_row) const {
    return plan.row_in_band(2 * top, 2 * rows, pixel_row);
  }
};

template <class Window>
struct StepRunner {
  Window window;
  int position;  ///< of the window's row 0 in the stretch
  int rows;

  template <class Step>
  __device__ __forceinline__ void run() const {
    constexpr int kCells = Window::kAcross * Window::kDown;
    const int column = static_cast<int>(threadIdx.x) * Window::kAcross - (kMargin - 1);
    const int row = static_cast<int>(threadIdx.y) * Window::kDown + adaptive::kLead<Step>;
    if (position + row + Window::kDown > -Step::kMargin && position + row < rows + Step::kMargin &&
        column + Window::kAcross > -Step::kMargin && column < Window::kColumns + Step::kMargin) {
      const auto first = window.cell(column, row);
      const auto cell = [&](int i) {
        return first.moved(i % Window::kAcross, i / Window::kAcross);
      };
      decltype(Step::compute(first)) results[kCells];
#pragma unroll
      for (int i = 0; i < kCells; ++i) results[i] = Step::compute(cell(i));
#pragma unroll
      for (int i = 0; i < kCells; ++i) cell(i).write(Step::kFirstPlane, results[i]);
    }
    __syncthreads();
  }
};

/// Brings a thread's cells of the mosaic, a round before they are needed.
template <class Window, bool kIsPrepared>
class Feeder {
  using Reader = std::conditional_t<kIsPrepared, PreparedReader, QuadReader<Reach::Anywhere>>;

 public:
  __device__ Feeder(const Conversion& conversion, const Stretch& stretch)
      : conversion_(conversion),
        stretch_(stretch),
        reader_(conversion, stretch.x_of(column())),
        amplifiers_(amplifiers_of(conversion)) {}

  __device__ __forceinline__ void fetch(int position) {
#pragma unroll
    for (int y = 0; y < 2 * Window::kDown; ++y) {
      fetched_[y] =
          reader_.fetch(conversion_.mosaic.rows(stretch_.y_of(2 * (position + row()) + y)));
    }
  }

  __device__ __forceinline__ void feed(const Window& window) const {
    conversion_.plan.color.curve.active ? feed<true>(window) : feed<false>(window);
  }

 private:
  __device__ static int column() {
    return static_cast<int>(threadIdx.x) * Window::kAcross - kMargin;
  }
  __device__ static int row() { return threadIdx.y * Window::kDown + adaptive::kMosaicLead; }

  template <bool kHasCurve>
  __device__ __forceinline__ void feed(const Window& window) const {
    // The margin is an odd number of cells, so a thread starts with the second cell of a pair.
    const auto first = window.cell(column() - 1, row()).moved(1, 0);
#pragma unroll
    for (int i = 0; i < Window::kAcross * Window::kDown; ++i) {
      const int across = i % Window::kAcross;
      const int down = i / Window::kAcross;
      adaptive::Results<4> samples;
#pragma unroll
      for (int site = 0; site < 4; ++site) {
        samples.planes[site] = adaptive::sample_scale(kHasCurve) *
                               reader_.sample(fetched_[2 * down + site / 2], 2 * across + site % 2,
                                              amplifiers_.sites[site / 2][site % 2], kHasCurve);
      }
      first.moved(across, down).write(adaptive::mosaic().first_plane, samples);
    }
  }

  const Conversion& conversion_;
  const Stretch& stretch_;
  Reader reader_;
  CellAmplifiers amplifiers_;
  Reader::Fetched fetched_[2 * Window::kDown];
};

/// A cell with the results of the last step, which never go to shared memory.
template <class Cell>
struct FinishedCell {
  using Step = adaptive::ColorsAtGreen;

  Cell cell;
  decltype(Step::compute(cell)) colors = Step::compute(cell);

  __device__ __forceinline__ float operator()(adaptive::Field field, int x, int y) const {
    const int place = field.plane_at(x, y) - Step::kFirstPlane;
    return place < 0 ? cell(field, x, y) : colors.planes[place];
  }
};

template <bool kHasCurve, class Cell, class Develop>
__device__ __forceinline__ void develop_cells(const FinishedCell<Cell> (&cells)[2],
                                              const Develop& develop, QuadPair& pair) {
#pragma unroll
  for (int y = 0; y < 2; ++y) {
    Pixel<float> pixels[4];
#pragma unroll
    for (int x = 0; x < 4; ++x)
      pixels[x] = adaptive::finished_pixel(cells[x / 2], x % 2, y, kHasCurve);
    pair.rows[y] = develop(pixels);
  }
}

/// A thread takes two cells at a time, as the output does.
template <class Window, class Look>
__device__ __forceinline__ void finish_rows(const Conversion& conversion, const Look& look,
                                            const Window& window, const Stretch& stretch,
                                            int position) {
  constexpr unsigned kQuads = Window::kPitch / 2;
  const int column = 2 * (threadIdx.x % kQuads);
  if (column >= Window::kColumns || stretch.x_of(column) >= conversion.mosaic.width) return;

  const ColorPlan& color = conversion.plan.color;
  const QuadWriter writer(conversion.plan.output, stretch.x_of(column));
  const int first_row = max(-position, 0) + (threadIdx.y * kWarpSize + threadIdx.x) / kQuads;
  const int end = min(Window::kRows, stretch.rows - position);
#pragma unroll 1
  for (int row = first_row; row < end; row += Window::kThreads / kQuads) {
    const auto left = window.cell(column, row);
    const FinishedCell<decltype(left)> cells[] = {{left}, {left.moved(1, 0)}};
    QuadPair pair{{}, {stretch.y_of(2 * (position + row)), stretch.y_of(2 * (position + row) + 1)}};
    if (std::is_same_v<Look, Grade> && conversion.curve) {
      // Shared memory has no room for the table, but the cache keeps what the picture uses of it.
      const auto* table = reinterpret_cast<const uint8_t*>(conversion.curve);
      develop_cells<true>(
          cells, [&](const auto& pixels) { return develop_quad(pixels, look, table); }, pair);
    } else if (color.curve.active) {
      develop_cells<true>(
          cells, [&](const auto& pixels) { return develop_quad<true>(pixels, look, color); }, pair);
    } else {
      develop_cells<false>(
          cells, [&](const auto& pixels) { return develop_quad<false>(pixels, look, color); },
          pair);
    }
    writer.store_any(pair);
  }
}

template <class Window, bool kIsPrepared>
__device__ __forceinline__ void walk(const Conversion& conversion, const Window& window,
                                     const Stretch& stretch) {
  const auto& look = look_of<kIsPrepared>(conversion);
  Feeder<Window, kIsPrepared> feeder(conversion, stretch);
  feeder.fetch(-kRunUp);
  for (int position = -kRunUp; position < stretch.rows; position += Window::kRows) {
    window.slide();
    feeder.feed(window);
    feeder.fetch(position + Window::kRows);
    __syncthreads();
    adaptive::run_steps(StepRunner<Window>{window, position, stretch.rows});
    finish_rows(conversion, look, window, stretch, position);
  }
}

/// The strips lie end to end, and each block takes the same length of them. A gap after each stands
/// for the second run-up of the block that goes on to the next.
struct Course {
  int strips;
  int strip_length;
  int share;
};

template <class Window, bool kIsPrepared>
__global__ void __launch_bounds__(Window::kThreads, 1)
    adaptive_kernel(const __grid_constant__ Conversion conversion, Course course) {
  extern __shared__ __align__(16) float2 pairs[];
  const int cell_rows = ceil_div(conversion.mosaic.height, 2);
  const int begin = blockIdx.x * course.share;
  for (int strip = begin / course.strip_length; strip < course.strips; ++strip) {
    const int top = max(begin - strip * course.strip_length, 0);
    const int end = min(begin + course.share - strip * course.strip_length, cell_rows);
    if (end <= 0) break;
    if (top >= end) continue;
    walk<Window, kIsPrepared>(conversion, {pairs},
                              {conversion.plan, strip * Window::kColumns, top, end - top});
  }
}

template <class Window>
void launch_strips(Stream& stream, const Conversion& conversion) {
  const int strips = ceil_div(conversion.mosaic.width, 2 * Window::kColumns);
  const int strip_length = ceil_div(conversion.mosaic.height, 2) + kRunUp + Window::kRows / 4;
  const int length = strips * strip_length;
  // Shorter shares would be mostly run-up.
  const int share = std::max(ceil_div(length, stream.device().limits().multiprocessors),
                             round_up(2 * kRunUp, Window::kRows) - kRunUp);
  launch(stream,
         conversion.controls ? adaptive_kernel<Window, true> : adaptive_kernel<Window, false>,
         {dim3(ceil_div(length, share)), dim3(kWarpSize, Window::kWarps), Window::kSharedBytes},
         conversion, Course{strips, strip_length, share});
}

}  // namespace

void demosaic_adaptive(Stream& stream, const Conversion& conversion) {
  const int available = stream.device().limits().shared_bytes_per_block;
  if (available >= LargeWindow::kSharedBytes) {
    launch_strips<LargeWindow>(stream, conversion);
  } else if (available >= MediumWindow::kSharedBytes) {
    launch_strips<MediumWindow>(stream, conversion);
  } else {
    launch_strips<SmallWindow>(stream, conversion);
  }
}

}  // namespace cudacam::cuda::bayer
