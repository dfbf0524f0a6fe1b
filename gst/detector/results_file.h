#pragma once

#include <atomic>
#include <set>
#include <string>
#include <string_view>

#include "core/descriptor.h"
#include "core/error.h"

namespace cudacam::gst {

/// The files that an element has written to in any of its runs.
using WrittenPaths = std::set<std::string>;

/// Where a detector's lines of JSON go. It never destroys what it did not write.
class ResultsFile {
 public:
  /// Throws if the path names somebody else's file. Nothing in it changes yet.
  ResultsFile(std::string path, WrittenPaths& written_paths);

  /// Returns once the line has been written, or gives up waiting for a reader when told to.
  void write(std::string_view line, const std::atomic<bool>& gives_up);

 private:
  /// Returns false for a named pipe that has no reader yet.
  bool try_to_open();
  void claim_regular_file();
  /// Waits a moment at most, and returns whether everything has been written.
  bool try_to_write();
  [[noreturn]] void refuse(std::string_view cause,
                           SourceLocation where = SourceLocation::here()) const;
  [[noreturn]] void fail(SourceLocation where = SourceLocation::here()) const;

  std::string path_;
  WrittenPaths& written_paths_;
  Descriptor file_;
  bool is_pipe_ = false;
  bool is_socket_ = false;
  bool has_old_results_ = false;
  std::string unwritten_;  ///< the rest of a line
};

}  // namespace cudacam::gst
