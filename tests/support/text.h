#pragma once

#include <gtest/gtest.h>

#include <string>

namespace cudacam::test {

/// With `to` in the place of each `from`, of which there must be one.
inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace cudacam::test
