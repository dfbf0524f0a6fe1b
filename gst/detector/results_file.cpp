#include "gst/detector/results_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "gst/detector/writers.h"

namespace cudacam::gst {
namespace {

/// How soon a stalled write notices a stop.
constexpr std::chrono::milliseconds kRetry{2};

/// Returns false if somebody else has the lock. A file system may have none to give.
bool try_to_lock(int file) { return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

/// The descriptor that a path stands for, if the process was given the file already open.
std::optional<int> inherited_descriptor(const std::string& path, const struct stat& file) {
  int named = STDOUT_FILENO;
  if (path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/")) {
    std::from_chars(path.data() + path.rfind('/') + 1, path.data() + path.size(), named);
  }
  for (const int number : {named, STDERR_FILENO}) {
    struct stat other = {};
    if (fstat(number, &other) == 0 && other.st_dev == file.st_dev && other.st_ino == file.st_ino) {
      return number;
    }
  }
  return std::nullopt;
}

/// A pipe whose reader has gone gives an error, and not the signal that ends the process.
ssize_t write_without_signal(int file, std::string_view bytes) {
  sigset_t broken_pipe;
  sigset_t usual;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &usual);
  const ssize_t written = ::write(file, bytes.data(), bytes.size());
  const int cause = errno;
  const timespec at_once{};
  if (written != std::ssize(bytes)) sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  errno = cause;
  return written;
}

}  // namespace

ResultsFile::ResultsFile(std::string path, WrittenPaths& written_paths)
    : path_(std::move(path)), written_paths_(written_paths) {
  try_to_open();
}

bool ResultsFile::try_to_open() {
  struct stat status = {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  const bool is_regular = !exists || S_ISREG(status.st_mode);
  is_pipe_ = exists && S_ISFIFO(status.st_mode);
  is_socket_ = exists && S_ISSOCK(status.st_mode);
  const auto inherited =
      exists && (is_regular || is_socket_) ? inherited_descriptor(path_, status) : std::nullopt;
  if (inherited) {
    // A file's position is shared with whatever else is printed there, and a socket, which is what
    // a service prints to, cannot be opened again.
    file_.reset(fcntl(*inherited, F_DUPFD_CLOEXEC, 0));
  } else {
    constexpr int kFlags = O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    file_.reset(::open(path_.c_str(), kFlags | (is_regular ? O_RDWR : O_WRONLY), 0666));
  }
  if (!file_ && is_pipe_ && errno == ENXIO) return false;
  if (!file_) fail();
  if (is_regular && !inherited) claim_regular_file();
  return true;
}

void ResultsFile::claim_regular_file() {
  if (!try_to_lock(file_.get())) refuse("another detector is writing it. Give each its own file");
  char start[128];
  const ssize_t length = pread(file_.get(), start, sizeof(start), 0);
  if (length < 0) fail();
  if (length > 0 && !starts_like_json_line({start, static_cast<size_t>(length)})) {
    refuse("it holds something other than results. Name another file, or delete this one");
  }
  has_old_results_ = length > 0 && !written_paths_.contains(path_);
}

void ResultsFile::write(std::string_view line, const std::atomic<bool>& gives_up) {
  if (std::exchange(has_old_results_, false) && ftruncate(file_.get(), 0) != 0) fail();
  written_paths_.insert(path_);
  unwritten_ += line;
  while (!try_to_write()) {
    if (!gives_up) continue;
    // The frame will not be pushed. Only a line that has been begun must be finished.
    if (unwritten_.size() >= line.size()) unwritten_.resize(unwritten_.size() - line.size());
    return;
  }
}

bool ResultsFile::try_to_write() {
  // A pipe takes a long line in pieces, and another detector's must not come between them.
  if (!(file_ || try_to_open()) || (is_pipe_ && !try_to_lock(file_.get()))) {
    std::this_thread::sleep_for(kRetry);
    return false;
  }
  const ssize_t written = is_socket_ ? send(file_.get(), unwritten_.data(), unwritten_.size(),
                                            MSG_DONTWAIT | MSG_NOSIGNAL)
                                     : write_without_signal(file_.get(), unwritten_);
  if (written < 0 && errno != EAGAIN && errno != EINTR) fail();
  if (written > 0) unwritten_.erase(0, written);
  if (!unwritten_.empty()) {
    pollfd room{file_.get(), POLLOUT, 0};
    poll(&room, 1, kRetry.count());
    return false;
  }
  if (is_pipe_) flock(file_.get(), LOCK_UN);
  return true;
}

void ResultsFile::refuse(std::string_view cause, SourceLocation where) const {
  throw Error({ErrorKind::Write, where}, "Cannot write results-file ", path_, ": ", cause);
}

void ResultsFile::fail(SourceLocation where) const {
  refuse(std::generic_category().message(errno), where);
}

}  // namespace cudacam::gst
