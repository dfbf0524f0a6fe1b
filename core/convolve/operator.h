#pragma once

namespace cudacam {

class ConvolveOperator {
 public:
  virtual ~ConvolveOperator() = default;
};

}  // namespace cudacam
