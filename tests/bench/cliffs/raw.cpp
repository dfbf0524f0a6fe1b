// The raw converter: on random samples as cudabayer2rgb, and on a noisy photograph as cudaisp.
#include "core/file.h"
#include "core/resample/resampler.h"
#include "core/tuning/tuning.h"
#include "tests/bench/bayer/isp_work.h"
#include "tests/bench/bayer/work.h"
#include "tests/bench/cliffs/sweep.h"
#include "tests/reference/resample/resample.h"

namespace cudacam::bench {
namespace {

using test::HostImage;

/// The reference is too slow for whole frames. It gets the middle, which stays so however the
/// picture is turned, and is compared where no step reaches its edges.
constexpr Size kPatch{192, 120};
constexpr int kReach = 36;

Rect middle_of(Size whole, Size part) {
  return {(whole.width - part.width) / 4 * 2, (whole.height - part.height) / 4 * 2, part.width,
          part.height};
}

HostImage cut_out(const HostImage& picture, Size size) {
  const Rect part = middle_of(picture.info().size(), size);
  ImageInfo info = picture.info();
  info.width = size.width;
  info.height = size.height;
  HostImage result(info);
  for (int c = 0; c < info.layout().component_count; ++c) {
    const Component& component = info.layout().components[c];
    for (int y = 0; y < result.component_height(c); ++y) {
      for (int x = 0; x < result.component_width(c); ++x) {
        result.set_sample(c, x, y,
                          picture.sample(c, x + (part.x >> component.x_shift),
                                         y + (part.y >> component.y_shift)));
      }
    }
  }
  return result;
}

HostImage packed_as_mipi_12(const HostImage& mosaic) {
  HostImage packed(test::image_info("rggb12m", mosaic.info().width, mosaic.info().height));
  for (int y = 0; y < mosaic.info().height; ++y) {
    uint8_t* bytes = packed.view().planes[0].row(y);
    for (int x = 0; x < mosaic.info().width; x += 2) {
      const int pair[] = {mosaic.sample(0, x, y), mosaic.sample(0, x + 1, y)};
      *bytes++ = pair[0] >> 4;
      *bytes++ = pair[1] >> 4;
      *bytes++ = (pair[0] & 15) | (pair[1] & 15) << 4;
    }
  }
  return packed;
}

/// Filming is slow, so a frame repeats a small one.
std::vector<HostImage> filmed(const std::string& format, Size size,
                              const test::Placement& placement) {
  static std::map<std::string, std::array<HostImage, 2>> small_frames;
  const bool is_packed = format == "rggb12m";
  const std::string unpacked = is_packed ? "rggb12le" : format;
  if (!small_frames.contains(unpacked))
    small_frames.emplace(unpacked, noisy_photos({1024, 1024}, unpacked.c_str()));

  std::vector<HostImage> frames;
  for (const HostImage& film : small_frames.at(unpacked)) {
    const HostImage small = is_packed ? packed_as_mipi_12(film) : film;
    const ImageView from = small.view();
    const ImageView to =
        frames.emplace_back(test::image_info(format, size.width, size.height), placement).view();
    const int period = from.info.row_bytes(0);
    const int row_bytes = to.info.row_bytes(0);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < row_bytes; x += period) {
        std::copy_n(from.planes[0].row(y % from.info.height), std::min(period, row_bytes - x),
                    to.planes[0].row(y) + x);
      }
    }
  }
  return frames;
}

struct Conversion {
  Size size;
  std::string input = "rggb";
  std::string output = "RGBx";
  BayerSettings settings = {};
  bool is_photo = false;
  test::Placement placement = test::Placement::aligned();
  ColorEncoding encoding = {};
  double scale = 1;
  std::shared_ptr<const reference::TunedCamera> camera = {};

  Cost measure(const Sweep& sweep) const {
    const std::vector<HostImage> frames =
        is_photo ? filmed(input, size, placement)
                 : std::vector{
                       random_mosaic(test::image_info(input, size.width, size.height), placement)};
    const Rect kept = settings.crop.of(size);
    const HostImage blank(picture_of({kept.width, kept.height}), placement);
    const auto converter = create<RawConverter>(sweep.queue());
    RawState state(sweep.queue().backend());
    converter->configure(settings);
    const auto enqueue = [&](const ImageView& from, const ImageView& to) {
      converter->enqueue(from, to, &state, 1.0 / 30);
    };
    const Cost cost = sweep.time_frames(frames, blank, enqueue);

    // With local tone mapping every pixel depends on all others, so the patch is the whole frame.
    const bool is_local = settings.tone_mapping == ToneMapping::Local;
    if (is_local) converter->configure(on_patch());
    state.reset();
    const HostImage picture =
        sweep.run_once(frames[0], is_local ? HostImage(picture_of(kPatch)) : blank, enqueue);
    check(frames[0], picture, converter->report());
    return cost;
  }

  ImageInfo picture_of(Size from) const {
    if (swaps_axes(settings.direction)) std::swap(from.width, from.height);
    ImageInfo info =
        test::image_info(output, std::lround(scale * from.width), std::lround(scale * from.height));
    info.encoding = encoding;
    return info;
  }

  BayerSettings on_patch() const {
    const Rect kept = settings.crop.of(size);
    const Rect patch = middle_of({kept.width, kept.height}, kPatch);
    BayerSettings cropped = settings;
    cropped.crop = {kept.x + patch.x, size.width - kept.x - patch.x - patch.width, kept.y + patch.y,
                    size.height - kept.y - patch.y - patch.height};
    return cropped;
  }

  void check(const HostImage& frame, const HostImage& picture, const BayerReport& report) const {
    const auto pixels = reference::RawStream(camera.get()).develop(frame, on_patch(), report);
    const ImageInfo info = picture_of(kPatch);
    const bool resamples = needs_resampler(kPatch, settings.direction, info);
    const HostImage expected =
        resamples ? reference::resample(reference::store(pixels, resampler_input(kPatch, info)),
                                        settings.direction, info)
                  : reference::store(pixels, info);
    const Size inner = picture_of({kPatch.width - 2 * kReach, kPatch.height - 2 * kReach}).size();
    require(max_difference(cut_out(picture, inner), cut_out(expected, inner)) <=
                reference::tolerance(frame.info(), info, settings) + (resamples ? 1 : 0),
            "the picture differs from the reference");
  }
};

void vary_formats(Variants<Conversion>& variants, const std::string& neighbor,
                  const std::string& prefix, std::initializer_list<const char*> inputs,
                  std::initializer_list<const char*> outputs) {
  for (const char* input : inputs) {
    variants.vary(prefix + "from-" + input, neighbor,
                  [&](Conversion& work) { work.input = input; });
  }
  for (const char* output : outputs) {
    variants.vary(prefix + "to-" + output, neighbor,
                  [&](Conversion& work) { work.output = output; });
  }
}

const SweepCases kDemosaic("demosaic", [](Sweep& sweep) {
  Variants variants(sweep, Conversion{sweep.to_suit({k4kWidth, k4kHeight})});
  variants.vary_layout("plain");
  vary_formats(variants, "plain", "", {"gbrg", "rggb12le"},
               {"xBGR", "RGB", "RGBP", "RGBA64_LE", "NV12", "I420", "YUY2", "GRAY8"});
  vary_formats(variants, "from-rggb12le", "",
               {"rggb16be", "rggb10m", "rggb12m", "rggb14m", "rggb10sp", "rggb12sp", "rggb12p"},
               {"GRAY16_LE", "P010_10LE"});
  variants.vary_layout("from-rggb10m");
  variants.vary("bilinear", "plain",
                [](Conversion& work) { work.settings.method = DemosaicMethod::Bilinear; });
  variants.vary("gains", "plain", [](Conversion& work) { work.settings.red_gain = 1.9; });
  variants.vary("cropped", "plain", [](Conversion& work) { work.settings.crop = {3, 5, 1, 7}; });
  variants.vary("flipped", "plain",
                [](Conversion& work) { work.settings.direction = Direction::Half; });
  variants.vary("turned", "flipped",
                [](Conversion& work) { work.settings.direction = Direction::Right; });
  variants.vary("halved", "flipped", [](Conversion& work) { work.scale = 0.5; });

  variants.vary("color", "from-rggb12le", [](Conversion& work) { work.settings = kDeveloped; });
  variants.vary_layout("color");
  vary_formats(variants, "color", "color-", {"rggb10m"}, {"NV12", "RGBA64_LE"});
  variants.vary("color-auto", "color",
                [](Conversion& work) { work.settings.auto_white_balance = true; });
  variants.vary("color-statistics", "color",
                [](Conversion& work) { work.settings.gather_statistics = true; });
  variants.vary("color-contrast", "color", [](Conversion& work) { work.settings.contrast = 1.3; });
});

void use_tuning_file(Conversion& work) {
  const auto file = test::external_data("tuning/pisp/imx477.json");
  if (!file) throw Skip("CUDACAM_DATA_DIR has no tuning/pisp/imx477.json");
  work.settings.tuning = load_tuning(*file);
  work.camera = std::make_shared<reference::TunedCamera>(read_file(*file, kMaxTuningBytes));
}

const SweepCases kIsp("isp", [](Sweep& sweep) {
  Variants variants(sweep, Conversion{sweep.to_suit({k4kWidth, k4kHeight}), "rggb12le", "NV12",
                                      automatic_settings(), true});
  const auto vary = [&](const std::string& name, void (*change)(Conversion&)) {
    variants.vary(name, "plain", change);
  };
  variants.vary_layout("plain");
  vary_formats(variants, "plain", "", {"rggb", "rggb12m", "GRAY16_LE"},
               {"RGBx", "UYVY", "P010_10LE"});
  vary("malvar", [](Conversion& work) { work.settings.method = DemosaicMethod::Malvar; });
  vary("no-defect-correction", [](Conversion& work) { work.settings.corrects_defects = false; });
  vary("no-denoise", [](Conversion& work) { work.settings.denoise = 0; });
  vary("no-temporal-denoise", [](Conversion& work) { work.settings.temporal_denoise = 0; });
  vary("contrast", [](Conversion& work) { work.settings.contrast = 1.3; });
  vary("statistics", [](Conversion& work) { work.settings.gather_statistics = true; });
  vary("tuned", use_tuning_file);
  vary("local", [](Conversion& work) { work.settings.tone_mapping = ToneMapping::Local; });
  vary("decompand", [](Conversion& work) {
    work.settings.decompanding = parse_decompanding("0 0; 2048 2048; 4095 65535");
  });
  vary("cropped", [](Conversion& work) { work.settings.crop = {3, 5, 1, 7}; });
  vary("turned", [](Conversion& work) { work.settings.direction = Direction::Right; });
  vary("shrunk", [](Conversion& work) { work.scale = 2.0 / 3; });
  vary("cosited", [](Conversion& work) { work.encoding.chroma_site = ChromaSite::Left; });
});

}  // namespace
}  // namespace cudacam::bench
