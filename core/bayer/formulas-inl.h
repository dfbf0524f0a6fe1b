// The per-pixel formulas of both back ends.
//
// Highway compiles a function once for each instruction set, so this file has no guard and no
// namespace. A back end includes it inside its own, after core/bayer/plan.h and after defining:
//   CUDACAM_FORMULA   the attributes of these functions
//   Real              float, or a vector of floats that converts from one and has + - * /
//   and, for Real:    maximum, minimum, absolute, saturate, reciprocal, square_root, power,
//                     select_less(a, b, if_less, otherwise), and look_up(lines, light), which
//                     follows a `ColorPlan::tone_curve`

/// In integers, `bilinear` and `malvar` give sums that are the missing colour times 2 to this
/// power.
template <DemosaicMethod kMethod>
inline constexpr int kSumShift = kMethod == DemosaicMethod::Malvar ? 4 : 2;

template <class Value>
struct MissingColors {
  Value a;
  Value b;
};

/// The sums of samples that the two linear methods weigh.
template <class Value>
struct Neighborhood {
  Value center;
  Value beside;
  Value above_below;
  Value diagonal;
  Value far_beside;
  Value far_above_below;
};

/// `window(x, y)` is a sample, or several that are two pixels apart.
template <class Window>
CUDACAM_FORMULA auto neighborhood(const Window& window, int x, int y) {
  using Value = decltype(window(x, y));
  // Grouped by rows, so that neighbouring calls share their sums.
  return Neighborhood<Value>{
      window(x, y),
      window(x - 1, y) + window(x + 1, y),
      window(x, y - 1) + window(x, y + 1),
      (window(x - 1, y - 1) + window(x + 1, y - 1)) + (window(x - 1, y + 1) + window(x + 1, y + 1)),
      window(x - 2, y) + window(x + 2, y),
      window(x, y - 2) + window(x, y + 2)};
}

/// A filter's coefficient over 2^kSumShift. Integers leave the division for last; floats do it
/// here, where it is free.
template <DemosaicMethod kMethod, bool kIsReal>
CUDACAM_FORMULA constexpr auto coefficient(int numerator) {
  if constexpr (kIsReal) {
    return static_cast<float>(numerator) / (1 << kSumShift<kMethod>);
  } else {
    return numerator;
  }
}

/// At a red or blue site: green, and the opposite colour.
template <DemosaicMethod kMethod, class Value>
CUDACAM_FORMULA MissingColors<Value> at_color_site(const Neighborhood<Value>& n) {
  constexpr auto k = coefficient<kMethod, std::is_same_v<Value, Real>>;
  const Value near = n.beside + n.above_below;
  if constexpr (kMethod == DemosaicMethod::Bilinear) {
    return {k(1) * near, k(1) * n.diagonal};
  } else {
    const Value laplacian = 4 * n.center - (n.far_beside + n.far_above_below);
    return {k(4) * near + k(2) * laplacian, k(4) * n.diagonal + k(3) * laplacian};
  }
}

/// At a green site: the colour beside it, and the colour above and below it.
template <DemosaicMethod kMethod, class Value>
CUDACAM_FORMULA MissingColors<Value> at_green_site(const Neighborhood<Value>& n) {
  constexpr auto k = coefficient<kMethod, std::is_same_v<Value, Real>>;
  if constexpr (kMethod == DemosaicMethod::Bilinear) {
    return {k(2) * n.beside, k(2) * n.above_below};
  } else {
    const Value detail = k(10) * n.center - k(2) * n.diagonal;
    return {detail + k(8) * n.beside - k(2) * n.far_beside + k(1) * n.far_above_below,
            detail + k(8) * n.above_below - k(2) * n.far_above_below + k(1) * n.far_beside};
  }
}

/// The pixel at (x, y) from a cell's top-left corner. The coordinates are constants once this is
/// inlined, so no branch on colour is left. `Window::to_sample` turns a sum into a sample.
template <DemosaicMethod kMethod, class Window>
CUDACAM_FORMULA auto interpolate(const Window& window, int x, int y) {
  using Value = decltype(window(x, y));
  const Neighborhood<Value> around = neighborhood(window, x, y);
  if (kMethod == DemosaicMethod::None) {
    return Pixel<Value>{{around.center, around.center, around.center}};
  }
  const bool is_green = (x + y) % 2 != 0;
  const MissingColors<Value> sums =
      is_green ? at_green_site<kMethod>(around) : at_color_site<kMethod>(around);
  const Value a = Window::template to_sample<kMethod>(sums.a);
  const Value b = Window::template to_sample<kMethod>(sums.b);
  if (y % 2 == 0) {
    return is_green ? Pixel<Value>{{a, around.center, b}} : Pixel<Value>{{around.center, a, b}};
  }
  return is_green ? Pixel<Value>{{b, around.center, a}} : Pixel<Value>{{b, a, around.center}};
}

/// As [row][column] of a cell.
struct CellAmplifiers {
  Amplifier sites[2][2];
};

CUDACAM_FORMULA CellAmplifiers cell_amplifiers(const BayerPlan& plan, Gains gains) {
  const bool has_curve = plan.color.curve.active;
  const float ceiling = fminf(plan.gain * weakest_gain(gains), 1);
  const Amplifier red = amplifier(plan.levels, plan.gain * gains.red, ceiling, has_curve);
  const Amplifier green = amplifier(plan.levels, plan.gain, ceiling, has_curve);
  const Amplifier blue = amplifier(plan.levels, plan.gain * gains.blue, ceiling, has_curve);
  return {{{plan.blue_first ? blue : red, green}, {green, plan.blue_first ? red : blue}}};
}

/// What the demosaic works on, from a code less the whole part of the black level.
CUDACAM_FORMULA Real balanced_sample(Real above_black, Amplifier gain, bool has_curve) {
  const Real sample = saturate(minimum(above_black, gain.ceiling) * gain.scale + gain.offset);
  return has_curve ? square_root(sample) : sample;
}

/// From a demosaiced pixel to red, green and blue light. With a curve, the channels must not be
/// negative.
template <bool kHasCurve>
CUDACAM_FORMULA Pixel<Real> unclipped_light(Pixel<Real> pixel, const float (&matrix)[3][3]) {
  if constexpr (kHasCurve) {
    CUDACAM_UNROLL
    for (Real& root : pixel.channels) root = root * root;
  }
  Pixel<Real> light = pixel;
  CUDACAM_UNROLL
  for (int color = 0; color < 3; ++color) {
    const float* row = matrix[color];
    light.channels[color] =
        row[0] * pixel.channels[0] + row[1] * pixel.channels[1] + row[2] * pixel.channels[2];
  }
  return light;
}

/// The factor that rolls a highlight off. It is the same for all colours, which keeps the hue.
CUDACAM_FORMULA Real roll_off_factor(const Pixel<Real>& light, float roll_off) {
  const Real* colors = light.channels;
  const Real peak = maximum(maximum(colors[0], colors[1]), maximum(colors[2], kRollOffKnee));
  const Real excess = peak - kRollOffKnee;
  const Real squeeze = excess * roll_off;
  return 1.0F - excess * squeeze * reciprocal(peak + peak * squeeze);
}

/// `unclipped_light`, from 0 to 1.
template <bool kHasCurve>
CUDACAM_FORMULA Pixel<Real> light_of(Pixel<Real> pixel, const ColorPlan& plan) {
  Pixel<Real> light = unclipped_light<kHasCurve>(pixel, plan.matrix);
  CUDACAM_UNROLL
  for (Real& color : light.channels) color = saturate(color);
  return light;
}

/// The same after a raw stage. A further step on linear light belongs here.
template <bool kHasCurve>
CUDACAM_FORMULA Pixel<Real> light_of(Pixel<Real> pixel, const Grade& grade) {
  Pixel<Real> light = unclipped_light<kHasCurve>(pixel, grade.matrix);
  const Real factor = roll_off_factor(light, grade.roll_off);
  CUDACAM_UNROLL
  for (Real& color : light.channels) color = saturate(color * factor);
  return light;
}

/// From light to an unrounded code, plus `bias`.
template <bool kHasCurve>
CUDACAM_FORMULA Real encode(Real light, const TransferCurve& curve, float bias) {
  const Real linear = curve.slope * light + bias;
  if constexpr (!kHasCurve) return linear;
  return select_less(light, curve.knee, linear,
                     curve.scale * power(light, curve.exponent) + (bias - curve.offset));
}

CUDACAM_FORMULA Real with_contrast(Real value, float contrast) {
  // Low contrast is steep at white, so white must not fall short by a rounding error.
  value = saturate(value * 1.000002F);
  const Real bright = power(value, contrast);
  return bright * reciprocal(bright + power(1.0F - value, contrast));
}

/// `encode` in place, where the plan `is_shaped`. It takes many values, so that each step costs one
/// branch. A further step on encoded values belongs here.
template <bool kHasCurve, int kCount>
CUDACAM_FORMULA void encode_shaped(Real (&values)[kCount], const ColorPlan& plan, float bias) {
  const float top = plan.has_deep_codes ? 65535 : 255;
  if (plan.tone_curve) {
    CUDACAM_UNROLL
    for (Real& value : values) value = saturate(look_up(plan.tone_curve, value));
  } else {
    CUDACAM_UNROLL
    for (Real& value : values) {
      value = encode<kHasCurve>(value, plan.curve, 0) *
              (plan.has_deep_codes ? 1 / 65535.0F : 1 / 255.0F);
    }
  }
  if (plan.contrast != 1) {
    CUDACAM_UNROLL
    for (Real& value : values) value = with_contrast(value, plan.contrast);
  }
  CUDACAM_UNROLL
  for (Real& value : values) value = value * top + bias;
}
