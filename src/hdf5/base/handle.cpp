#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {
namespace {

struct Stack {
  std::string innermost;
  bool looped = false;
};

herr_t note_error(unsigned depth, const H5E_error2_t* error, void* data) {
  auto& stack = *static_cast<Stack*>(data);
  if (depth == 0 && error->desc != nullptr) stack.innermost = error->desc;
  if (error->min_num == H5E_NLINKS) stack.looped = true;
  return 0;
}

Stack read_stack() {
  Stack stack;
  return H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_error, &stack) < 0 ? Stack{} : stack;
}

Monitor* installed_monitor = nullptr;
bool has_failed_to_close = false;

int close_identifier(hid_t id) {
  const MayRunFilters flushing;
  const int result = H5Idec_ref(id);
  if (result < 0) has_failed_to_close = true;
  return result;
}

}  // namespace

Monitor& monitor() {
  // It is never destroyed, because a static File may be closed after it.
  static auto* const idle = new Monitor;
  return installed_monitor != nullptr ? *installed_monitor : *idle;
}

std::string last_cause() {
  // Without memory, HDF5 may blame whichever step it had reached, or fail to record any.
  const bool is_out_of_memory = errno == ENOMEM;
  const std::string cause = read_stack().innermost;
  if (is_out_of_memory) return "memory ran out";
  if (cause.rfind("unable to lock file", 0) == 0) {
    return "it cannot be locked: close it in the program that is writing it, or set "
           "HDF5_USE_FILE_LOCKING=FALSE";
  }
  // A failed system call is described by a dump of its arguments, with strerror's text among them.
  const std::string marker = "error message = '";
  if (const auto at = cause.rfind(marker); at != std::string::npos) {
    const auto begin = at + marker.size();
    return cause.substr(begin, cause.find('\'', begin) - begin);
  }
  if (cause.rfind("truncated file", 0) == 0) return "the file is truncated";
  if (cause == "file signature not found") return "it is not an HDF5 file";
  return "the data are corrupt or unsupported (HDF5 says: " + cause + ")";
}

bool last_call_looped() { return read_stack().looped; }

Silence::Silence() {
  monitor().enter(Monitor::Work::anything);
  H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Silence::~Silence() {
  H5Eset_auto2(H5E_DEFAULT, printer_, data_);
  monitor().leave(Monitor::Work::anything);
}

Handle::~Handle() {
  if (!is_open()) return;
  const Silence silence;
  close_identifier(id_);
}

void Handle::close() { check(close_identifier(std::exchange(id_, closed))); }

void Handle::abandon_if_unsafe() noexcept {
  if (has_failed_to_close) id_ = closed;
}

Shape shape_of(hid_t space) {
  Shape shape(static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space))));
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

Handle make_space(const Shape& shape) {
  if (shape.empty()) return Handle(H5Screate(H5S_SCALAR));
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

}  // namespace binnacle::hdf5::detail

void binnacle::hdf5::set_monitor(Monitor* monitor) { detail::installed_monitor = monitor; }
