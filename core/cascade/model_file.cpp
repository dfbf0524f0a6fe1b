// Finding and reading model files.
#define ZLIB_CONST
#include <zlib.h>

#include <system_error>

#include "core/cascade/model.h"
#include "core/error.h"
#include "core/file.h"

namespace cudacam::cascade {
namespace {

namespace fs = std::filesystem;

fs::path locate(const fs::path& profile) {
  if (profile.empty()) throw Error(ErrorKind::Setting, "profile is empty, but must name a model");
  std::error_code unreadable;
  if (profile.has_parent_path() || fs::exists(profile, unreadable)) return profile;
  for (const fs::path& folder : data_folders()) {
    for (const char* package : {"opencv4", "opencv", "OpenCV"}) {
      for (const char* kind : {"haarcascades", "lbpcascades"}) {
        fs::path path = folder / package / kind / profile;
        if (fs::exists(path, unreadable)) return path;
      }
    }
  }
  throw Error(ErrorKind::Read, "Cannot find the model ", profile.string(),
              " in the working folder or in OpenCV's data, such as /usr/share/opencv4: install "
              "that (opencv-data on Debian), or set profile to a path");
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Stops at the limit, however far the file would go on.
std::string gunzip(std::string_view bytes) {
  constexpr int kGzipHeader = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  std::string text;
  for (;;) {
    char piece[1 << 14];
    stream.next_out = reinterpret_cast<Bytef*>(piece);
    stream.avail_out = sizeof(piece);
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Error(ErrorKind::Setting, "it is a damaged gzip file (",
                  stream.msg ? stream.msg : "it ends too soon", ")");
    }
    text.append(piece, sizeof(piece) - stream.avail_out);
    if (text.size() > kMaxModelBytes) {
      throw Error(ErrorKind::Setting, "it unpacks to more than ", kMaxModelBytes >> 20, " MiB");
    }
    if (status != Z_STREAM_END) continue;
    // A gzip file may consist of several.
    if (!is_gzip(bytes.substr(bytes.size() - stream.avail_in))) return text;
    inflateReset(&stream);
  }
}

std::string read_text(const fs::path& path) {
  std::string bytes = read_regular_file(path, kMaxModelBytes);
  if (is_gzip(bytes)) return gunzip(bytes);
  return bytes;
}

}  // namespace

std::shared_ptr<const Model> load_model(const std::string& profile) {
  const fs::path path = locate(profile);
  try {
    return std::make_shared<const Model>(parse_model(read_text(path)));
  } catch (const Error& error) {
    throw Error(error.origin(), "Cannot load the model ", path.string(), ": ", error.what());
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::Memory, "Cannot load the model ", path.string(), ": out of memory");
  }
}

}  // namespace cudacam::cascade
