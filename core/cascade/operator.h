#pragma once

namespace cudacam {

class CascadeOperator {
 public:
  virtual ~CascadeOperator() = default;
};

}  // namespace cudacam
