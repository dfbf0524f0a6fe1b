// From a frame's blocks to its controls: the levels, the balance, the gain and the noise. A frame
// is judged by its own blocks, so the first one is right.
#pragma once

#include "core/bayer/noise_estimate.h"

namespace cudacam {

/// All in device memory.
struct AnalysisData {
  const BlockTable* blocks;
  const Tuning* tuning;  ///< or null
  Scene* scene;
  bool continues_scene;
  ShadingGrid* shading;  ///< to be filled, if the plan has shading
};

/// What the threads of the team share.
struct AnalysisMemory {
  Scene scene;
  Controls controls;
  float keys[kMaxBlocks];
  /// Aligned, so that a GPU's wide reads of one histogram take in no word of its neighbour.
  alignas(16) Histogram histogram;
  NoiseEstimate noise;
};

template <class Team>
class Analysis {
 public:
  CUDACAM_INLINE Analysis(const Team& team, const RawPlan& plan, const AnalysisData& data,
                          AnalysisMemory& memory)
      : team_(team),
        plan_(plan),
        data_(data),
        blocks_(*data.blocks),
        memory_(memory),
        scene_(memory.scene),
        controls_(memory.controls) {}

  /// Moves the scene on, and leaves the controls in the memory.
  CUDACAM_INLINE void run() const {
    team_.once([&] { begin(); });
    if (plan_.black_source == BlackSource::Scene) follow_black_level();
    team_.for_each(kSites, [&](int site) { set_levels(site); });
    team_.both([&](const auto& half) { with(half).follow_light_and_shading(); },
               [&](const auto& half) { with(half).follow_noise(); });
    team_.once([&] { conclude(); });
  }

 private:
  template <class>
  friend class Analysis;

  /// Shares of the span. A scene that is darker than the first may be a capped lens, and one that
  /// is darker than the second is taken for one.
  static constexpr float kDim = 0.004F;
  static constexpr float kBlack = 0.002F;
  /// Windows and lamps fade out of the metering between these multiples of a bright block.
  static constexpr float kWindowBegins = 3;
  static constexpr float kWindowEnds = 6;
  /// With more of the frame metered than this, what was left out is a lamp and no window.
  static constexpr float kMostBesideWindow = 0.97F;

  struct Color {
    float red;
    float green;
    float blue;
  };

  template <class Other>
  CUDACAM_INLINE Analysis<Other> with(const Other& team) const {
    return {team, plan_, data_, memory_};
  }

  /// Forgets what is not followed now, so that it starts afresh when it is again.
  CUDACAM_INLINE void begin() const {
    scene_ = data_.continues_scene ? *data_.scene : Scene{};
    if (plan_.black_source != BlackSource::Scene) scene_.black_level = scene_.shadow_level = {};
    if (!plan_.auto_balance) scene_.balance = {plan_.manual_balance};
    if (!plan_.auto_exposure) scene_.gain_stops = {};
    if (!plan_.auto_balance && !plan_.auto_exposure) scene_.room_level = 0;
    if (!plan_.maps_locally) scene_.tone_range = {};
    if (!plan_.needs_noise()) scene_.noise_slope = scene_.noise_floor = {};
    if (plan_.infers_depth()) scene_.code_bits |= blocks_.code_bits;
    controls_.gain = plan_.manual_gain;
    controls_.wanted_gain = 1;
    controls_.clipped_share = 0;
    if (!data_.tuning) {
      scene_.kelvin = 0;
    } else if (!scene_.balance.has_seen_light || scene_.kelvin == 0) {
      const Gains gains = scene_.balance.gains;
      scene_.kelvin = kelvin_of_gains(data_.tuning->temperature_curve, gains.red, gains.blue);
    }
  }

  CUDACAM_INLINE float white_level() const {
    if (!plan_.infers_depth()) return plan_.white_level;
    float held = scene_.code_bits;
    if (plan_.black_source == BlackSource::Given) {
      CUDACAM_UNROLL
      for (const float black : plan_.black_levels) held = fmaxf(held, black + 1);
    }
    return held <= 1023 ? 1023 : held <= 4095 ? 4095 : held <= 16383 ? 16383 : 65535;
  }

  CUDACAM_INLINE void set_levels(int site) const {
    const float white = white_level();
    const float given = plan_.black_levels[site];
    const float wanted = plan_.black_source == BlackSource::Scene   ? scene_.black_level.value
                         : plan_.black_source == BlackSource::Given ? given
                                                                    : given * (white + 1) / 65536;
    const float black = fminf(wanted, white - 1);
    controls_.levels[site] = levels_between(black, white, plan_.max_code);
    if (site != 0) return;
    controls_.white = white;
    controls_.span = fminf(white - black, plan_.max_stored_code);
  }

  /// Sensors bend before they clip.
  CUDACAM_INLINE float nearly_white() const {
    return controls_.black(0) + 0.95F / controls_.levels[0].scale;
  }

  /// Somewhere in most scenes one colour gets no light.
  CUDACAM_INLINE void follow_black_level() const {
    const int count = plan_.block_count();
    const Sums<kSites> sums = team_.sum(count, [&](int block) {
      Sums<kSites> means{};
      float lowest = INFINITY;
      CUDACAM_UNROLL
      for (int site = 0; site < kSites; ++site) {
        means.values[site] = blocks_.means[site][block];
        lowest = fminf(lowest, means.values[site]);
      }
      memory_.keys[block] = lowest;
      return means;
    });
    const auto [a, b, c, d] = sums.values;
    const float weakest = fminf(fminf(a, b), fminf(c, d)) / count;
    const float strongest = fmaxf(fmaxf(a, b), fmaxf(c, d)) / count;
    // Some drivers start with empty buffers, and a level that is too low would take long to rise.
    if (strongest == 0) return;
    const float full_scale = fminf(white_level(), plan_.max_stored_code) + 1;
    const float highest = full_scale / 16;
    const float darkest = key_above(1);
    const float bound = fminf(darkest, highest);

    // A dim wall has no shadow. It must keep enough of its weakest colour to be balanced.
    float tint = fminf(strongest - weakest, 2 * highest);
    // Most frames can do without the second search.
    if (weakest - tint / 3 < bound) tint = fminf(tint, darkest_in_all_colors() - darkest);
    const float below_wall = fmaxf(weakest - tint / 3, 0);
    team_.once([&] {
      Smoothed& shadow = scene_.shadow_level;
      // In a blank frame only the noise makes one block darker than the rest.
      const float seen = weakest - darkest < kDim * full_scale ? fminf(weakest, highest) : bound;
      shadow.approach(seen, seen < shadow.value ? plan_.shares.usual : plan_.shares.rising_black);
      scene_.black_level.approach(fminf(fminf(shadow.value, bound), below_wall),
                                  plan_.shares.usual);
    });
  }

  CUDACAM_INLINE float key_above(int per_mille) const {
    const int count = plan_.block_count();
    return select_rank(team_, memory_.keys, count, count * per_mille / 1000, memory_.histogram);
  }

  /// It tells a strong colour that has shadows from a wall.
  CUDACAM_INLINE float darkest_in_all_colors() const {
    team_.for_each(plan_.block_count(), [&](int block) {
      const auto mean = [&](int site) { return blocks_.means[site][block]; };
      memory_.keys[block] = fmaxf(fmaxf(mean(0), mean(1)), fmaxf(mean(2), mean(3)));
    });
    return key_above(1);
  }

  CUDACAM_INLINE void fill_shading() const {
    const ShadingTables& tables = data_.tuning->shading;
    const Shading shading(tables, scene_.kelvin, plan_.shading_strength);
    constexpr int kSide = ShadingGrid::kSide;
    team_.for_each(kSide * (tables.rows + 1), [&](int cell) {
      const int column = cell % kSide;
      const int row = cell / kSide;
      const bool is_spare = column >= tables.columns || row == tables.rows;
      const ShadingGains gains = is_spare ? ShadingGains{} : shading(row * tables.columns + column);
      data_.shading->gains[0][cell] = gains.red;
      data_.shading->gains[1][cell] = gains.green;
      data_.shading->gains[2][cell] = gains.blue;
    });
  }

  /// From 0 at black to 1 at white.
  CUDACAM_INLINE float level_of(int block, int site) const {
    const float level =
        (blocks_.means[site][block] - controls_.black(site)) * controls_.levels[site].scale;
    return fminf(level, 1);
  }

  CUDACAM_INLINE Color color_of(int block) const {
    Color color{0, 0, 0};
    CUDACAM_UNROLL
    for (int site = 0; site < kSites; ++site) {
      const float level = level_of(block, site);
      color.red += plan_.colors[site] == 0 ? level : 0;
      color.green += plan_.colors[site] == 1 ? level / 2 : 0;
      color.blue += plan_.colors[site] == 2 ? level : 0;
    }
    if (plan_.shading_strength > 0) {
      const auto centre = [](const BlockAxis& axis, int index) {
        return 2 * axis.first_cell(index) + kBlockSide - 0.5F;
      };
      const Blend column = plan_.shading.x(centre(plan_.across, block % plan_.across.blocks));
      const Blend row = plan_.shading.y(centre(plan_.down, block / plan_.across.blocks));
      const auto gain = [&](int index) { return data_.shading->at(index, column, row); };
      color = {color.red * gain(0), color.green * gain(1), color.blue * gain(2)};
    }
    const float grey = color.green / 2;
    return plan_.is_monochrome ? Color{grey, grey, grey} : color;
  }

  /// More than a fifth of the frame is no window. But one that was already there may grow to three
  /// tenths, so that the gain does not swing while it is at the limit.
  CUDACAM_INLINE float bright_key() const {
    const float usual = key_above(800);
    const float last = scene_.room_level;
    return last == 0 || usual <= last ? usual : fmaxf(last, key_above(700));
  }

  /// Each colour's place in the sums of `follow_light`, and then the sum of their weights.
  enum { kMetered = 0, kMeteredWeight = 3, kUsable = 4, kUsableBlocks = 7, kClipped, kLightSums };

  CUDACAM_INLINE void follow_light() const {
    const int count = plan_.block_count();
    team_.for_each(count, [&](int block) {
      const float sum =
          (level_of(block, 0) + level_of(block, 1)) + (level_of(block, 2) + level_of(block, 3));
      memory_.keys[block] = sum > 0 ? sum / kSites : 0;
    });
    const float span_level = controls_.span * controls_.levels[0].scale;
    const float bright = fmaxf(bright_key(), kBlack * span_level);
    const float per_bright = 1 / bright;
    const float clipping = nearly_white();

    // Shading depends on the temperature, and the temperature on shading. With some lenses whole
    // steps would swing to and fro, so all but the last go half way.
    const bool has_shading = plan_.shading_strength > 0;
    const int rounds = has_shading && plan_.auto_balance && !scene_.balance.has_seen_light ? 8 : 1;
    for (int round = 1; round <= rounds; ++round) {
      if (has_shading) fill_shading();
      const Sums<kLightSums> sums = team_.sum(count, [&](int block) {
        const Color color = color_of(block);
        const float brightness = memory_.keys[block] * per_bright;
        const float metered = ramp(brightness, kWindowEnds, kWindowBegins);
        const bool is_clipped = blocks_.peaks[block] >= clipping;
        const bool is_usable = !is_clipped && color.green >= kDim * span_level;
        // Leaves, soil, wood and skin all absorb blue, so what is bright in blue too is the
        // likeliest to be white. A lamp is not the light, and counts no more for being brighter.
        const float whiteness = color.green * fmaxf(color.blue, color.green / 8);
        const float dimming = Team::quotient(kWindowEnds, fmaxf(brightness, kWindowEnds));
        const float usable = is_usable ? whiteness * dimming * dimming * dimming : 0;
        return Sums<kLightSums>{{metered * color.red, metered * color.green, metered * color.blue,
                                 metered, usable * color.red, usable * color.green,
                                 usable * color.blue, is_usable ? 1.0F : 0,
                                 is_clipped ? metered : 0}};
      });
      team_.once([&] {
        const float* sum = sums.values;
        const float weight = sum[kMeteredWeight];
        const Color mean = {sum[kMetered] / weight, sum[kMetered + 1] / weight,
                            sum[kMetered + 2] / weight};
        if (plan_.auto_balance) {
          const bool has_light = 100 * sum[kUsableBlocks] >= count;
          const bool is_blown = 2 * sum[kClipped] > weight;
          follow_grey(has_light ? Color{sum[kUsable], sum[kUsable + 1], sum[kUsable + 2]} : mean,
                      has_light, is_blown && mean.green >= kDim * span_level,
                      round == rounds ? 1 : 0.5F);
          scene_.balance.has_seen_light &= round == rounds;
        }
        controls_.clipped_share = sum[kClipped] / weight;
        scene_.room_level = weight < kMostBesideWindow * count ? bright : 0;
        if (plan_.auto_exposure && round == rounds) follow_gain(mean, span_level);
      });
    }
  }

  CUDACAM_INLINE void follow_grey(Color grey, bool has_light, bool is_blown,
                                  float first_share) const {
    Gains wanted = grey_world_gains(grey.red, grey.green, grey.blue);
    if (has_light && data_.tuning) {
      const Illuminant light =
          likely_illuminant(data_.tuning->temperature_curve, {1 / wanted.red, 1 / wanted.blue});
      wanted = {1 / light.grey.red, 1 / light.grey.blue};
      const float share = scene_.balance.has_seen_light ? plan_.shares.usual : first_share;
      scene_.kelvin += share * (light.kelvin - scene_.kelvin);
    }
    const Lighting lighting = has_light  ? Lighting::Usable
                              : is_blown ? Lighting::Blown
                                         : Lighting::Dark;
    scene_.balance = next_balance(scene_.balance, wanted, lighting, plan_.shares.usual);
  }

  CUDACAM_INLINE void follow_gain(Color mean, float span_level) const {
    const Gains balance = scene_.balance.gains;
    const float luminance =
        luminance_of(mean.red * balance.red, mean.green, mean.blue * balance.blue);
    controls_.wanted_gain = plan_.exposure_target / fmaxf(luminance, 1e-9F);
    const float most = 1 + (plan_.max_gain - 1) * ramp(luminance / span_level, kBlack, kDim);
    // With less, what the sensor clips would be grey.
    const float least = 1 / weakest_gain(balance);
    const float stops = log2f(fminf(fmaxf(controls_.wanted_gain, least), most));
    Smoothed& gain = scene_.gain_stops;
    gain.approach(stops, stops < gain.value ? plan_.shares.falling_gain : plan_.shares.rising_gain);
    controls_.gain = fminf(exp2f(gain.value), plan_.max_gain);
  }

  CUDACAM_INLINE void follow_light_and_shading() const {
    if (plan_.auto_balance || plan_.auto_exposure) follow_light();
    if (plan_.shading_strength > 0) fill_shading();
  }

  CUDACAM_INLINE void follow_noise() const {
    if (!plan_.needs_noise()) return;
    memory_.noise.gather(team_, blocks_, plan_.block_count(), controls_, nearly_white());
    const Noise noise = memory_.noise.fit(team_, controls_.span);
    if (noise.floor == 0) return;
    team_.once([&] {
      scene_.noise_slope.approach(noise.slope, plan_.shares.usual);
      scene_.noise_floor.approach(noise.floor, plan_.shares.usual);
    });
  }

  CUDACAM_INLINE void conclude() const {
    *data_.scene = scene_;
    controls_.kelvin = scene_.kelvin;
    controls_.noise = {scene_.noise_slope.value, fmaxf(scene_.noise_floor.value, kLeastVariance)};
    const Gains balance = controls_.balance = scene_.balance.gains;
    if (plan_.maps_locally) controls_.gain = 1;
    const float first_clip = controls_.gain * weakest_gain(balance);
    const float ceiling = plan_.rolls_off ? first_clip : fminf(first_clip, 1);
    CUDACAM_UNROLL
    for (int site = 0; site < kSites; ++site) {
      const int color = plan_.colors[site];
      const float gain = color == 0 ? balance.red : color == 1 ? 1 : balance.blue;
      controls_.amplifiers[site] =
          amplifier(controls_.levels[site], controls_.gain * gain, ceiling, plan_.prepares_roots());
    }

    float matrix[3][3];
    CUDACAM_UNROLL
    for (int i = 0; i < 9; ++i) matrix[i / 3][i % 3] = plan_.matrix[i / 3][i % 3];
    if (plan_.uses_tuned_matrix) data_.tuning->matrices.at(controls_.kelvin, matrix);
    fold_matrix(matrix, plan_.saturation, plan_.blue_first, plan_.takes_roots,
                controls_.grade.matrix);
    controls_.grade.roll_off = roll_off_for(plan_.maps_locally ? kLocalToneCeiling : ceiling);
  }

  const Team& team_;
  const RawPlan& plan_;
  const AnalysisData& data_;
  const BlockTable& blocks_;
  AnalysisMemory& memory_;
  Scene& scene_;
  Controls& controls_;
};

}  // namespace cudacam
