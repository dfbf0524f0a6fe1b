#pragma once

#include <opencv2/core/utility.hpp>

namespace cudacam::bench {

/// OpenCV's thread count is the whole process's, so one left behind would slow a later case's peer.
class OpenCvThreads {
 public:
  explicit OpenCvThreads(int count) { cv::setNumThreads(count); }
  ~OpenCvThreads() { cv::setNumThreads(usual_); }
  OpenCvThreads(const OpenCvThreads&) = delete;
  OpenCvThreads& operator=(const OpenCvThreads&) = delete;

 private:
  int usual_ = cv::getNumThreads();
};

}  // namespace cudacam::bench
