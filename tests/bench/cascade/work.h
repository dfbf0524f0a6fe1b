// What the cascade cases detect, and in what.
#pragma once

#include "tests/bench/bench.h"
#include "tests/reference/cascade/opencv.h"
#include "tests/support/environment.h"

namespace cudacam::bench {

inline constexpr const char* kHaarModel = "haarcascade_frontalface_default.xml";
inline constexpr const char* kLbpModel = "lbpcascade_frontalface.xml";

/// A group photograph with 29 faces.
inline test::HostImage solvay_frame() {
  const auto path = test::external_data("faces/solvay-1927-1080p-grey.png");
  if (!path) throw Skip("CUDACAM_DATA_DIR has no faces/solvay-1927-1080p-grey.png");
  return test::load_picture(*path).placed(test::Placement::aligned());
}

/// A search at factor 1.1 without size limits, and what OpenCV finds.
struct CascadeWork {
  CascadeWork(const char* model, test::HostImage gray)
      : picture(std::move(gray)),
        settings{cascade::load_model(test::installed_model(model)), 1.1, 3, {}, {}},
        opencv(test::installed_model(model)),
        expected(opencv.detect(picture, settings)) {}

  /// The median wall time from a lone frame in device memory to grouped boxes on the host.
  double time(CascadeOperator& detector, const ImageView& frame, int repeats,
              const std::function<void()>& wait) const {
    CascadeReport report;
    const double us = time_on_host(repeats, [&] {
      detector.enqueue(frame, settings);
      wait();
      report = detector.report();
    });
    require(report.detections == expected, "the boxes are not OpenCV's");
    return us;
  }

  test::HostImage picture;
  CascadeSettings settings;
  test::OpenCvCascade opencv;
  test::Detections expected;
};

}  // namespace cudacam::bench
