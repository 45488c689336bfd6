#include "hdf5/base/pending_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>

#include "binnacle/hdf5/file.hpp"
#include "hdf5/base/journal.hpp"

namespace binnacle::hdf5::detail {

namespace fs = std::filesystem;

PendingFile::PendingFile(std::string path, bool replace)
    : path_(std::move(path)),
      temporary_(fs::path(path_).replace_filename(
          "binnacle-" + std::to_string(std::random_device()()) + ".partial")),
      replace_(replace) {
  check_destination();
  if (journal != nullptr && !journal->add_file(temporary_, path_)) {
    throw Error("cannot write " + path_ + ": " + std::strerror(ENAMETOOLONG));
  }
}

PendingFile::~PendingFile() {
  if (!is_committed_) unlink(temporary_.c_str());
}

void PendingFile::check_destination() const {
  std::error_code absent;
  if (fs::path(path_).filename().empty()) throw Error("'" + path_ + "' is not a file name");
  if (!fs::exists(fs::symlink_status(path_, absent))) return;
  if (fs::exists(path_, absent) && !fs::is_regular_file(path_, absent)) {
    throw Error(path_ + " exists and is not a regular file");
  }
  if (!replace_) throw Error(path_ + " exists: give --force to replace it");
}

void PendingFile::commit() {
  check_destination();
  if (journal == nullptr && std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw Error("cannot write " + path_ + ": " + std::strerror(errno));
  }
  is_committed_ = true;
}

}  // namespace binnacle::hdf5::detail
