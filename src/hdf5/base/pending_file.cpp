#include "hdf5/base/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {

namespace fs = std::filesystem;

class PendingFile::State {
 public:
  State(const std::string& destination, bool replace, bool may_be_nameless)
      : path(destination),
        temporary_(fs::path(path).replace_filename(
            "binnacle-" + std::to_string(std::random_device()()) + ".partial")),
        replace_(replace) {
    // Until it gets the old file's mode, the new one must be no more public than that may be.
    mode_ = replaces_a_file() ? 0600 : 0666;
    monitor().temporary(temporary_);
    if (may_be_nameless) create_nameless();
    if (nameless_ < 0) create_named();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    if (has_temporary_name_) unlink(temporary_.c_str());
    for (const int descriptor : {nameless_, named_}) {
      if (descriptor >= 0) close(descriptor);
    }
  }

  // HDF5 cannot open a nameless file through /proc, because it resolves links. So:
  //   1. HDF5 opens a named file, and writes a few bytes.
  //   2. The name is removed, and those bytes are copied to the nameless file.
  //   3. HDF5's descriptor is pointed at the nameless file, which needs none of HDF5's locks.
  // HDF5 tells open files apart by inode. The named file stays open here, so that no other file
  // gets its inode in the meantime.
  void open_with(const std::function<int(const std::string&)>& open) {
    if (named_ < 0) create_named();
    const int theirs = open(temporary_);
    if (nameless_ < 0) return;
    require(unlink(temporary_.c_str()));
    has_temporary_name_ = false;
    std::array<char, 4096> block{};
    for (off_t at = 0, size = 0;
         (size = require(pread(named_, block.data(), block.size(), at))) > 0; at += size) {
      write({block.data(), static_cast<std::size_t>(size)}, at);
    }
    require(lseek(nameless_, require(lseek(theirs, 0, SEEK_CUR)), SEEK_SET));
    require(dup2(nameless_, theirs));
    require(fcntl(theirs, F_SETFD, FD_CLOEXEC));
  }

  void write(std::string_view bytes, off_t at) const {
    while (!bytes.empty()) {
      const ssize_t written = require(pwrite(descriptor(), bytes.data(), bytes.size(), at));
      bytes.remove_prefix(static_cast<std::size_t>(written));
      at += written;
    }
  }

  /// Does all of a commit that takes time.
  void seal() const {
    struct stat old {};
    if (!replaces_a_file() || stat(path.c_str(), &old) != 0) return;
    // Only root may give a file away, and a file system may have neither owners nor modes. What the
    // old group was allowed must not pass to another one.
    const bool has_group = fchown(descriptor(), old.st_uid, old.st_gid) == 0 ||
                           fchown(descriptor(), static_cast<uid_t>(-1), old.st_gid) == 0;
    fchmod(descriptor(), old.st_mode & (has_group ? 0777 : 0707));
    require(fsync(descriptor()));
  }

  // rename() replaces whatever is there. Without `replace_`, the name is therefore taken by a call
  // that fails if it exists.
  void give_name() {
    if (nameless_ >= 0) {
      const std::string& name = replace_ ? temporary_ : path;
      require(linkat(AT_FDCWD, proc_path().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW));
      if (!replace_) return;
      has_temporary_name_ = true;
    } else if (!replace_) {
      close(require(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode_)));
    }
    require(std::rename(temporary_.c_str(), path.c_str()));
    has_temporary_name_ = false;
  }

  const std::string path;

 private:
  [[noreturn]] void fail(int cause) const {
    if (cause == EEXIST) throw Error(path + " exists: give WriteOptions::replace to replace it");
    throw Error("cannot write " + path + ": " + std::strerror(cause));
  }

  template <class Result>
  Result require(Result result) const {
    if (result < 0) fail(errno);
    return result;
  }

  /// Whether there is something to replace. It is an Error if that may not be done.
  bool replaces_a_file() const {
    std::error_code absent;
    if (fs::path(path).filename().empty()) throw Error("'" + path + "' is not a file name");
    if (!fs::exists(fs::symlink_status(path, absent))) return false;
    const bool is_file = fs::is_regular_file(path, absent);
    if (!is_file && fs::exists(path, absent))
      throw Error(path + " exists and is not a regular file");
    if (!replace_) fail(EEXIST);
    return is_file;
  }

  void create_nameless() {
#ifdef O_TMPFILE
    const fs::path folder = fs::path(path).replace_filename(".");
    nameless_ = open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode_);
    // It can only be given a name through /proc.
    if (nameless_ >= 0 && access(proc_path().c_str(), F_OK) != 0)
      close(std::exchange(nameless_, -1));
#endif
  }

  void create_named() {
    named_ = require(open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode_));
    has_temporary_name_ = true;
  }

  int descriptor() const { return nameless_ >= 0 ? nameless_ : named_; }
  std::string proc_path() const { return "/proc/self/fd/" + std::to_string(nameless_); }

  std::string temporary_;
  bool replace_;
  mode_t mode_ = 0;
  int nameless_ = -1;
  int named_ = -1;
  bool has_temporary_name_ = false;
};

PendingFile::PendingFile(const std::string& path, const WriteOptions& options, bool may_be_nameless)
    : state_(std::make_shared<State>(path, options.replace, may_be_nameless)),
      postpone_(options.postpone) {}

const std::string& PendingFile::path() const { return state_->path; }

void PendingFile::open_with(const std::function<int(const std::string&)>& open) {
  state_->open_with(open);
}

void PendingFile::write(std::string_view bytes) { state_->write(bytes, 0); }

void PendingFile::commit() {
  state_->seal();
  if (!postpone_) return state_->give_name();
  postpone_([state = state_] { state->give_name(); });
}

}  // namespace binnacle::hdf5::detail
