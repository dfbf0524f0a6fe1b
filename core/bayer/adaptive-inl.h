// The steps of the adaptive method; docs/demosaic.md explains them. Include it as and after
// formulas-inl.h, with core/bayer/adaptive_fields.h.
//
// A step fills consecutive planes from `kFirstPlane` on, for the picture's cells and `kMargin`
// cells around them. `cell(field, x, y)` reads a value at constant offsets from the cell's corner;
// the colour sites are (0, 0) and (1, 1). Samples are on a scale from 0 to 255.
namespace adaptive {

using namespace ::cudacam::adaptive;

/// What `balanced_sample` is multiplied by.
CUDACAM_FORMULA constexpr float sample_scale(bool has_curve) { return has_curve ? 510 : 255; }

template <int kCount>
struct Results {
  Real planes[kCount];
};

/// A step to one of the four sides: right, left, down, up.
struct Side {
  int axis;
  int x;
  int y;
};

CUDACAM_FORMULA constexpr Side side(int index) {
  const int sign = index % 2 == 0 ? 1 : -1;
  return index < 2 ? Side{0, sign, 0} : Side{1, 0, sign};
}

template <class Cell>
CUDACAM_FORMULA Real pair_sum(const Cell& cell, Field field, int x, int y, int dx, int dy) {
  return cell(field, x - dx, y - dy) + cell(field, x + dx, y + dy);
}

template <class Cell>
CUDACAM_FORMULA Real gradient(const Cell& cell, Field field, int x, int y, int dx, int dy) {
  return absolute(cell(field, x + dx, y + dy) - cell(field, x - dx, y - dy));
}

/// How far each side of a pixel is to be trusted. The four add up to 1.
template <class Cell>
CUDACAM_FORMULA Results<4> side_weights(const Cell& cell, int x, int y) {
  Results<4> weights;
  CUDACAM_UNROLL
  for (int n = 0; n < 4; ++n) {
    weights.planes[n] = cell(weight(side(n).axis), x + 2 * side(n).x, y + 2 * side(n).y);
  }
  const Real* w = weights.planes;
  const Real scale = reciprocal((w[0] + w[1]) + (w[2] + w[3]));
  CUDACAM_UNROLL
  for (Real& share : weights.planes) share = share * scale;
  return weights;
}

/// Twice green less the other colour of the row, and of the column.
struct Differences {
  static constexpr int kMargin = 6;
  static constexpr int kFirstPlane = difference(0).first_plane;

  template <class Cell>
  CUDACAM_FORMULA static Results<8> compute(const Cell& cell) {
    Results<8> results;
    CUDACAM_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int x = i & 1;
      const int y = i >> 1 & 1;
      const Side along = side(2 * (i >> 2));
      const Real near = pair_sum(cell, mosaic(), x, y, along.x, along.y);
      const Real far = pair_sum(cell, mosaic(), x, y, 2 * along.x, 2 * along.y);
      const Real own = cell(mosaic(), x, y) + 0.5F * far;
      results.planes[i] = x == y ? near - own : own - near;
    }
    return results;
  }
};

/// The inverse square of how unsteady the colour difference is along each axis.
struct Weights {
  static constexpr int kMargin = 5;
  static constexpr int kFirstPlane = weight(0).first_plane;

  template <class Cell>
  CUDACAM_FORMULA static Real unsteadiness(const Cell& cell, int x, int y, Side along) {
    return gradient(cell, difference(along.axis), x, y, along.x, along.y) +
           0.5F * gradient(cell, mosaic(), x, y, along.x, along.y);
  }

  /// The window is 1 1 1 along the axis and 1 2 1 across it.
  template <class Cell>
  CUDACAM_FORMULA static Real row_sum(const Cell& cell, int x, int y, Side along) {
    const Real ends = unsteadiness(cell, x - 1, y, along) + unsteadiness(cell, x + 1, y, along);
    return ends + (along.axis == 0 ? 1.0F : 2.0F) * unsteadiness(cell, x, y, along);
  }

  template <class Cell>
  CUDACAM_FORMULA static Results<8> compute(const Cell& cell) {
    Results<8> results;
    CUDACAM_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int x = i & 1;
      const int y = i >> 1 & 1;
      const Side along = side(2 * (i >> 2));
      const Real sum = row_sum(cell, x, y - 1, along) + row_sum(cell, x, y + 1, along) +
                       (along.axis == 0 ? 2.0F : 1.0F) * row_sum(cell, x, y, along);
      // Only the weights' ratios matter, so this stays 24 times the mean.
      const Real mean = sum + 24 * 0.1F;
      results.planes[i] = reciprocal(mean * mean);
    }
    return results;
  }
};

/// Green from differences over a long reach, and the two corrections that may be applied to it.
struct FirstGreen {
  static constexpr int kMargin = 4;
  static constexpr int kFirstPlane = first_green().first_plane;

  template <class Cell>
  CUDACAM_FORMULA static Real weighted(const Cell& cell, int at, const Results<4>& weights,
                                       int distance, bool of_mosaic) {
    Real sum = 0.0F;
    CUDACAM_UNROLL
    for (int n = 0; n < 4; ++n) {
      const Real value = cell(of_mosaic ? mosaic() : difference(side(n).axis),
                              at + distance * side(n).x, at + distance * side(n).y);
      sum = n == 0 ? weights.planes[n] * value : sum + weights.planes[n] * value;
    }
    return sum;
  }

  template <class Cell>
  CUDACAM_FORMULA static Results<6> compute(const Cell& cell) {
    Results<6> results;
    CUDACAM_UNROLL
    for (int at = 0; at < 2; ++at) {
      const Results<4> weights = side_weights(cell, at, at);
      Real t[5];
      CUDACAM_UNROLL
      for (int j = 0; j < 5; ++j) t[j] = weighted(cell, at, weights, j, false);
      const Real sample = cell(mosaic(), at, at);
      const Real detail = sample - weighted(cell, at, weights, 2, true);
      constexpr auto half = [](float factor) { return factor / 2; };
      results.planes[at] =
          sample + half(0.15F) * (t[0] + t[1] + t[4]) + half(0.30F) * t[2] + half(0.25F) * t[3];
      results.planes[2 + at] = half(0.70F) * t[0] + half(0.25F) * t[1] +
                               half(0.15F) * (t[2] - t[4]) - half(0.95F) * t[3];
      results.planes[4 + at] =
          half(0.85F) * t[0] - half(1.55F) * t[1] + half(0.70F) * t[2] + 0.40F * detail;
    }
    return results;
  }
};

/// The detail in the first green, and in the site's own colour.
struct Laplacians {
  static constexpr int kMargin = 3;
  static constexpr int kFirstPlane = green_laplacian().first_plane;

  template <class Cell>
  CUDACAM_FORMULA static Results<4> compute(const Cell& cell) {
    Results<4> results;
    CUDACAM_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Field field = i < 2 ? first_green() : mosaic();
      const int at = i & 1;
      results.planes[i] = 4.0F * cell(field, at, at) - pair_sum(cell, field, at, at, 2, 0) -
                          pair_sum(cell, field, at, at, 0, 2);
    }
    return results;
  }
};

/// Corrects green by how the two kinds of detail agree nearby, and keeps their ratio.
struct FinalGreen {
  static constexpr int kMargin = 1;
  static constexpr int kFirstPlane = green().first_plane;

  struct Moments {
    Real green;
    Real mixed;
    Real color;
  };

  template <class Cell>
  CUDACAM_FORMULA static Moments row_moments(const Cell& cell, int x, int y) {
    Moments sums{0.0F, 0.0F, 0.0F};
    CUDACAM_UNROLL
    for (int n = 0; n < 5; ++n) {
      // The four columns that two cells side by side have in common come first.
      const int i = (n + (cell.is_left_of_pair() ? 1 : 0)) % 5 - 2;
      const Real g = cell(green_laplacian(), x + 2 * i, y);
      const Real c = cell(color_laplacian(), x + 2 * i, y);
      sums = {sums.green + g * g, sums.mixed + g * c, sums.color + c * c};
    }
    return sums;
  }

  template <class Cell>
  CUDACAM_FORMULA static Results<4> compute(const Cell& cell) {
    constexpr float kSites = 25;  // The moments stay sums, and the constants are scaled instead.
    Results<4> results;
    CUDACAM_UNROLL
    for (int at = 0; at < 2; ++at) {
      Moments s = row_moments(cell, at, at - 4);
      CUDACAM_UNROLL
      for (int j = -1; j <= 2; ++j) {
        const Moments row = row_moments(cell, at, at + 2 * j);
        s = {s.green + row.green, s.mixed + row.mixed, s.color + row.color};
      }
      const Real energy = s.green + s.color;
      const Real mismatch = maximum(energy - 2.0F * s.mixed, 0.0F);
      const Real disagreement = mismatch * reciprocal(mismatch + 0.05F * energy + 4 * kSites);
      const Real shared = maximum(s.mixed + 2 * kSites, 0.0F);
      const Real green_per_color = minimum(shared * reciprocal(s.color + 2 * kSites), 1.5F);
      results.planes[at] = cell(first_green(), at, at) +
                           disagreement * cell(shorter_reach(), at, at) +
                           (green_per_color - 1.0F) * cell(carried_detail(), at, at);
      results.planes[2 + at] = minimum(shared * reciprocal(s.green + 2 * kSites), 1.0F);
    }
    return results;
  }
};

/// Blue at red sites and red at blue ones, along the steadier diagonal. The outermost pixels of
/// the margin come out meaningless, and nothing reads them.
struct OppositeColor {
  static constexpr int kMargin = 1;
  static constexpr int kFirstPlane = opposite_color().first_plane;

  template <class Cell>
  CUDACAM_FORMULA static Real unsteadiness(const Cell& cell, int at, int dy) {
    const Real center = cell(green(), at, at);
    return absolute(cell(green(), at + 1, at + dy) - center) +
           absolute(cell(green(), at - 1, at - dy) - center) +
           gradient(cell, mosaic(), at, at, 1, dy);
  }

  template <class Cell>
  CUDACAM_FORMULA static Real blend(const Cell& cell, Field field, int at, Real falling_share) {
    const Real rising = pair_sum(cell, field, at, at, 1, -1);
    return 0.5F * (rising + falling_share * (pair_sum(cell, field, at, at, 1, 1) - rising));
  }

  template <class Cell>
  CUDACAM_FORMULA static Results<2> compute(const Cell& cell) {
    Results<2> results;
    CUDACAM_UNROLL
    for (int at = 0; at < 2; ++at) {
      const Real rising = unsteadiness(cell, at, -1);
      const Real share = (rising + 0.5F) * reciprocal(unsteadiness(cell, at, 1) + rising + 1.0F);
      const Real mean_slope =
          0.25F * (pair_sum(cell, slope(), at, at, 1, 1) + pair_sum(cell, slope(), at, at, 1, -1));
      results.planes[at] = blend(cell, mosaic(), at, share) +
                           mean_slope * (cell(green(), at, at) - blend(cell, green(), at, share));
    }
    return results;
  }
};

/// Red and blue at green sites, from all four sides and with more trust in measured samples.
struct ColorsAtGreen {
  static constexpr int kMargin = 0;
  static constexpr int kFirstPlane = color_beside().first_plane;

  template <class Cell>
  CUDACAM_FORMULA static Results<4> compute(const Cell& cell) {
    Results<4> results;
    CUDACAM_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int y = i & 1;
      const int x = 1 - y;
      const Side measured = side(i & 2);
      const Results<4> weights = side_weights(cell, x, y);
      const Real mean_slope = 0.5F * pair_sum(cell, slope(), x, y, measured.x, measured.y);
      Real sum = mean_slope * cell(mosaic(), x, y);
      CUDACAM_UNROLL
      for (int n = 0; n < 4; ++n) {
        const Side to = side(n);
        const bool is_measured = to.axis == measured.axis;
        const Real share = is_measured ? 0.6F * weights.planes[n] + 0.2F : 0.6F * weights.planes[n];
        const Real color = cell(is_measured ? mosaic() : opposite_color(), x + to.x, y + to.y);
        sum = sum + share * (color - mean_slope * cell(green(), x + to.x, y + to.y));
      }
      results.planes[i] = sum;
    }
    return results;
  }
};

/// Calls `runner.run<Step>()` for each step but the last, `ColorsAtGreen`, in order.
template <class Runner>
CUDACAM_FORMULA void run_steps(const Runner& runner) {
  runner.template run<Differences>();
  runner.template run<Weights>();
  runner.template run<FirstGreen>();
  runner.template run<Laplacians>();
  runner.template run<FinalGreen>();
  runner.template run<OppositeColor>();
}

template <class Cell>
CUDACAM_FORMULA Real finished_sample(const Cell& cell, Field field, int x, int y, bool has_curve) {
  const Real sample = cell(field, x, y) * (1 / sample_scale(has_curve));
  return has_curve ? maximum(sample, 0.0F) : sample;
}

/// After the last step: the pixel at (x, y) from the cell's corner, ready for `light_of`.
template <class Cell>
CUDACAM_FORMULA Pixel<Real> finished_pixel(const Cell& cell, int x, int y, bool has_curve) {
  const bool is_green = (x + y) % 2 != 0;
  const Real row_color =
      finished_sample(cell, is_green ? color_beside() : mosaic(), x, y, has_curve);
  const Real middle = finished_sample(cell, is_green ? mosaic() : green(), x, y, has_curve);
  const Real other =
      finished_sample(cell, is_green ? color_above() : opposite_color(), x, y, has_curve);
  return y % 2 == 0 ? Pixel<Real>{{row_color, middle, other}}
                    : Pixel<Real>{{other, middle, row_color}};
}

}  // namespace adaptive
