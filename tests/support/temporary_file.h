#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace cudacam::test {

/// A file that exists for as long as this does.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view content = {})
      : path_(std::filesystem::temp_directory_path() / "cudacam-XXXXXX") {
    close(mkstemp(path_.data()));
    write(content);
  }
  ~TemporaryFile() { unlink(path_.c_str()); }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  void write(std::string_view content) const { std::ofstream(path_, std::ios::binary) << content; }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cudacam::test
