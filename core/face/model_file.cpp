// Finding and reading model files.
#include "core/error.h"
#include "core/face/network.h"
#include "core/file.h"

namespace cudacam::face {
namespace {

namespace fs = std::filesystem;

fs::path locate(const fs::path& model_file) {
  if (model_file.empty()) {
    throw Error(ErrorKind::Setting, "model-file is empty, but must name a model");
  }
  std::error_code unreadable;
  if (model_file.has_parent_path() || fs::exists(model_file, unreadable)) return model_file;
  for (const fs::path& folder : data_folders()) {
    fs::path path = folder / "cudacam" / model_file;
    if (fs::exists(path, unreadable)) return path;
  }
  throw Error(ErrorKind::Read, "Cannot find the model ", model_file.string(),
              " in the working folder or in a data folder, such as ~/.local/share/cudacam: run "
              "cudacam-download-model to get ",
              kDefaultModel, ", or set model-file to a path");
}

}  // namespace

Network load_network(const std::string& model_file) {
  const fs::path path = locate(model_file);
  try {
    return parse_network(read_regular_file(path, kMaxModelBytes));
  } catch (const Error& error) {
    throw Error(error.origin(), "Cannot load the model ", path.string(), ": ", error.what(),
                ". The command cudacam-download-model gets the published one.");
  }
}

}  // namespace cudacam::face
