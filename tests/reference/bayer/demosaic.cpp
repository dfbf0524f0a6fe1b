#include <algorithm>
#include <cmath>

#include "tests/reference/bayer/bayer.h"

namespace cudacam::reference {
namespace {

constexpr int kGreen = 1;

int reflect(int index, int size) {
  while (index < 0 || index >= size) index = index < 0 ? -index : 2 * (size - 1) - index;
  return index;
}

using Filter = std::array<std::array<int, 5>, 5>;

/// Over 16: green at a colour site, the opposite colour, and the colour beside a green site.
struct Filters {
  Filter green;
  Filter opposite;
  Filter beside;
};

constexpr Filters kBilinear = {
    {{{}, {0, 0, 4, 0, 0}, {0, 4, 0, 4, 0}, {0, 0, 4, 0, 0}, {}}},
    {{{}, {0, 4, 0, 4, 0}, {}, {0, 4, 0, 4, 0}, {}}},
    {{{}, {}, {0, 8, 0, 8, 0}, {}, {}}},
};
constexpr Filters kMalvar = {
    {{{0, 0, -2, 0, 0}, {0, 0, 4, 0, 0}, {-2, 4, 8, 4, -2}, {0, 0, 4, 0, 0}, {0, 0, -2, 0, 0}}},
    {{{0, 0, -3, 0, 0}, {0, 4, 0, 4, 0}, {-3, 0, 12, 0, -3}, {0, 4, 0, 4, 0}, {0, 0, -3, 0, 0}}},
    {{{0, 0, 1, 0, 0}, {0, -2, 0, -2, 0}, {-2, 8, 10, 8, -2}, {0, -2, 0, -2, 0}, {0, 0, 1, 0, 0}}},
};

double linear(const Grid& m, BayerPattern pattern, const Filters& filters, int color, int x,
              int y) {
  const int own = color_at(pattern, x, y);
  if (own == color) return m(x, y);
  const Filter& filter = own == kGreen     ? filters.beside
                         : color == kGreen ? filters.green
                                           : filters.opposite;
  const bool transposed = own == kGreen && color_at(pattern, x + 1, y) != color;
  double sum = 0;
  for (int j = 0; j < 5; ++j) {
    for (int i = 0; i < 5; ++i)
      sum += (transposed ? filter[i][j] : filter[j][i]) * m(x + i - 2, y + j - 2);
  }
  return sum / 16;
}

/// The letters are those of docs/demosaic.md.
class Adaptive {
 public:
  Adaptive(const Grid& samples, BayerPattern pattern) : m_(samples), pattern_(pattern) {
    for (const Step t : {kSides[0], kSides[2]}) add_axis(t);
    const Grid g0 = at_color_sites(
        8, [&](int x, int y) { return m_(x, y) + mix(x, y, {0.15, 0.15, 0.30, 0.25, 0.15}); });
    const Grid lg = at_color_sites(6, [&](int x, int y) { return laplacian(g0, x, y); });
    const Grid lc = at_color_sites(6, [&](int x, int y) { return laplacian(m_, x, y); });
    const Grid sgg = mean_product(lg, lg);
    const Grid sgc = mean_product(lg, lc);
    const Grid scc = mean_product(lc, lc);
    a_ = at_color_sites(
        2, [&](int x, int y) { return std::clamp((sgc(x, y) + 2) / (sgg(x, y) + 2), 0.0, 1.0); });
    g_ = at_color_sites(2, [&](int x, int y) {
      const double q = std::max(sgg(x, y) + scc(x, y) - 2 * sgc(x, y), 0.0);
      const double u = q / (q + 0.05 * (sgg(x, y) + scc(x, y)) + 4);
      const double s = std::clamp((sgc(x, y) + 2) / (scc(x, y) + 2), 0.0, 1.5);
      double k = m_(x, y);
      for (const Step n : kSides) k -= share(x, y, n) * m_(x + 2 * n.x, y + 2 * n.y);
      const double z = mix(x, y, {0.85, -1.55, 0.70, 0, 0}) + 0.40 * k;
      return g0(x, y) + u * mix(x, y, {0.70, 0.25, 0.15, -0.95, -0.15}) + (s - 1) * z;
    });
    o_ = at_color_sites(1, [&](int x, int y) { return opposite(x, y); });
  }

  double operator()(int color, int x, int y) const {
    const int own = color_at(pattern_, x, y);
    if (own == color) return m_(x, y);
    if (own != kGreen) return color == kGreen ? g_(x, y) : o_(x, y);
    const Step t = color_at(pattern_, x + 1, y) == color ? kSides[0] : kSides[2];
    const double a = (a_(x + t.x, y + t.y) + a_(x - t.x, y - t.y)) / 2;
    double sum = 0;
    for (const Step n : kSides) {
      const bool measured = n.axis() == t.axis();
      sum += (0.6 * share(x, y, n) + (measured ? 0.2 : 0)) *
             ((measured ? m_ : o_)(x + n.x, y + n.y) + a * (m_(x, y) - g_(x + n.x, y + n.y)));
    }
    return sum;
  }

 private:
  struct Step {
    int x;
    int y;
    int axis() const { return std::abs(y); }
  };
  static constexpr Step kSides[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

  template <class Function>
  Grid everywhere(int margin, const Function& value) const {
    return Grid::of(m_.width(), m_.height(), margin, value);
  }

  template <class Function>
  Grid at_color_sites(int margin, const Function& value) const {
    return everywhere(margin, [&](int x, int y) {
      return color_at(pattern_, x, y) == kGreen ? std::nan("") : value(x, y);
    });
  }

  void add_axis(Step t) {
    const auto along = [t](const Grid& grid, int x, int y, int k) {
      return grid(x + k * t.x, y + k * t.y);
    };
    const Grid& d = d_.emplace_back(everywhere(12, [&](int x, int y) {
      return (color_at(pattern_, x, y) == kGreen ? -1 : 1) *
             ((along(m_, x, y, -1) + along(m_, x, y, 1)) / 2 -
              (along(m_, x, y, -2) + 2 * m_(x, y) + along(m_, x, y, 2)) / 4);
    }));
    const Grid e = everywhere(11, [&](int x, int y) {
      return std::abs(along(d, x, y, 1) - along(d, x, y, -1)) +
             std::abs(along(m_, x, y, 1) - along(m_, x, y, -1)) / 4;
    });
    w_.push_back(everywhere(10, [&](int x, int y) {
      double sum = 0;
      for (int j = -1; j <= 1; ++j) {
        for (int i = -1; i <= 1; ++i)
          sum += (j == 0 ? 2 : 1) * along(e, x + j * t.y, y + j * t.x, i);
      }
      return 1 / std::pow(0.1 + sum / 12, 2);
    }));
  }

  double share(int x, int y, Step side) const {
    const auto weight = [&](Step n) { return w_[n.axis()](x + 2 * n.x, y + 2 * n.y); };
    return weight(side) /
           (weight(kSides[0]) + weight(kSides[1]) + weight(kSides[2]) + weight(kSides[3]));
  }

  /// The sum of factors[j] * T_j.
  double mix(int x, int y, const std::array<double, 5>& factors) const {
    double sum = 0;
    for (const Step n : kSides) {
      double along = 0;
      for (int j = 0; j < 5; ++j) along += factors[j] * d_[n.axis()](x + j * n.x, y + j * n.y);
      sum += share(x, y, n) * along;
    }
    return sum;
  }

  static double laplacian(const Grid& f, int x, int y) {
    return 4 * f(x, y) - f(x + 2, y) - f(x - 2, y) - f(x, y + 2) - f(x, y - 2);
  }

  Grid mean_product(const Grid& f, const Grid& g) const {
    return at_color_sites(2, [&](int x, int y) {
      double sum = 0;
      for (int j = -4; j <= 4; j += 2) {
        for (int i = -4; i <= 4; i += 2) sum += f(x + i, y + j) * g(x + i, y + j);
      }
      return sum / 25;
    });
  }

  double opposite(int x, int y) const {
    const auto roughness = [&](int k) {
      return std::abs(g_(x + 1, y + k) - g_(x, y)) + std::abs(g_(x - 1, y - k) - g_(x, y)) +
             std::abs(m_(x + 1, y + k) - m_(x - 1, y - k));
    };
    const auto blend = [&](const Grid& f, double b) {
      return b * (f(x + 1, y + 1) + f(x - 1, y - 1)) / 2 +
             (1 - b) * (f(x + 1, y - 1) + f(x - 1, y + 1)) / 2;
    };
    const double b = (roughness(-1) + 0.5) / (roughness(1) + roughness(-1) + 1);
    return blend(m_, b) + blend(a_, 0.5) * (g_(x, y) - blend(g_, b));
  }

  const Grid& m_;
  BayerPattern pattern_;
  std::vector<Grid> d_;
  std::vector<Grid> w_;
  Grid a_{0, 0};
  Grid g_{0, 0};
  Grid o_{0, 0};
};

}  // namespace

int color_at(BayerPattern pattern, int x, int y) {
  constexpr int kCells[][4] = {{2, 1, 1, 0}, {0, 1, 1, 2}, {1, 0, 2, 1}, {1, 2, 0, 1}};
  return kCells[static_cast<int>(pattern)][2 * (y & 1) + (x & 1)];
}

std::array<Grid, 3> demosaic(const Grid& samples, BayerPattern pattern, DemosaicMethod method) {
  const int width = samples.width();
  const int height = samples.height();
  const Grid extended = Grid::of(width, height, 14, [&](int x, int y) {
    return samples(reflect(x, width), reflect(y, height));
  });
  const auto channels = [&](const auto& value) {
    const auto channel = [&](int color) {
      return Grid::of(width, height, 0, [&](int x, int y) { return value(color, x, y); });
    };
    return std::array{channel(0), channel(1), channel(2)};
  };
  if (method == DemosaicMethod::Adaptive) return channels(Adaptive(extended, pattern));
  const Filters& filters = method == DemosaicMethod::Malvar ? kMalvar : kBilinear;
  return channels(
      [&](int color, int x, int y) { return linear(extended, pattern, filters, color, x, y); });
}

}  // namespace cudacam::reference
