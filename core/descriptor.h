#pragma once

#include <unistd.h>

#include <utility>

namespace cudacam {

/// Closes a file descriptor, without a check: whoever writes to it checks every write.
class Descriptor {
 public:
  Descriptor() = default;
  ~Descriptor() { reset(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  void reset(int number = -1) {
    if (const int old = std::exchange(number_, number); old >= 0) ::close(old);
  }
  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

}  // namespace cudacam
