// Ownership and error checks for the HDF5 C library.
#pragma once

#include <hdf5.h>

#include <cerrno>
#include <string>
#include <utility>
#include <vector>

#include "binnacle/hdf5/file.hpp"
#include "binnacle/hdf5/monitor.hpp"

namespace binnacle::hdf5::detail {

/// The monitor that the program has set, or else one that does nothing.
Monitor& monitor();

/// Spans a call in which HDF5 may decode or encode chunks.
class MayRunFilters {
 public:
  MayRunFilters() { monitor().enter(Monitor::Work::filters); }
  MayRunFilters(const MayRunFilters&) = delete;
  MayRunFilters& operator=(const MayRunFilters&) = delete;
  ~MayRunFilters() { monitor().leave(Monitor::Work::filters); }
};

/// An HDF5 call failed. The message is the bare cause, which `in_context` completes.
class CallFailed : public Error {
 public:
  using Error::Error;
};

/// The innermost cause on HDF5's error stack.
std::string last_cause();

/// Whether the last call failed for following too many links.
bool last_call_looped();

template <class Result>
Result check(Result result) {
  monitor().step();
  if (result < 0) throw CallFailed(last_cause());
  errno = 0;  // last_cause reads it
  return result;
}

/// Spans a call of the component. It keeps HDF5 from printing its error stack, and gives the
/// program its own setting back.
class Silence {
 public:
  Silence();
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence();

 private:
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

/// Runs `work`, and reports a failed HDF5 call as "context: cause".
template <class Work>
auto in_context(const std::string& context, const Work& work) {
  const Silence silence;
  try {
    return work();
  } catch (const CallFailed& failure) {
    throw Error(context + ": " + failure.what());
  }
}

/// A counted reference to any HDF5 identifier.
class Handle {
 public:
  Handle() = default;
  /// Takes over the result of a call that opens or creates something.
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(const Handle& other) : id_(other.id_) {
    if (is_open()) check(H5Iinc_ref(id_));
  }
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, closed)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }
  bool is_open() const { return id_ != closed; }

  /// Closing flushes, so whatever was written is closed by this call, which reports a failure.
  void close();

  /// Lets go of a file without closing it if any close has failed: HDF5 then keeps a dangling
  /// identifier, and crashes on it while it flushes the file.
  void abandon_if_unsafe() noexcept;

 private:
  static constexpr hid_t closed = -1;
  hid_t id_ = closed;
};

using Shape = std::vector<hsize_t>;

/// The extents of a dataspace; none for a scalar.
Shape shape_of(hid_t space);

/// A dataspace of these extents; a scalar one for none.
Handle make_space(const Shape& shape);

/// The text of an HDF5 call `get(buffer, size)` that returns the length.
template <class Getter>
std::string text_from(const Getter& get) {
  std::string text(static_cast<std::size_t>(check(get(nullptr, 0))), '\0');
  check(get(text.data(), text.size() + 1));
  return text;
}

}  // namespace binnacle::hdf5::detail
