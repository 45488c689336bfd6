// HDF5 datatypes, and memory that holds values of any of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {

inline hid_t native_type(const float*) { return H5T_NATIVE_FLOAT; }
inline hid_t native_type(const double*) { return H5T_NATIVE_DOUBLE; }
inline hid_t native_type(const std::int32_t*) { return H5T_NATIVE_INT32; }
inline hid_t native_type(const std::uint8_t*) { return H5T_NATIVE_UINT8; }
inline hid_t native_type(const std::int64_t*) { return H5T_NATIVE_INT64; }
inline hid_t native_type(const std::uint64_t*) { return H5T_NATIVE_UINT64; }

H5T_class_t class_of(hid_t type);
std::size_t size_of(hid_t type);

struct Member {
  std::string name;
  std::size_t offset = 0;
  Handle type;
};

std::vector<Member> members_of(hid_t compound);

/// The extents of an array type; none for another.
Shape array_shape(hid_t type);

/// How many numbers a value is: 1, an array's length, or 0 if it is not numeric.
std::int64_t numbers_in(hid_t type);

/// "f32", "u64", "string", ...
std::string type_name(hid_t type);

bool holds_references(hid_t type);

/// Whether a value's bytes in memory are those in the file, and mean the same in any other.
bool is_portable(hid_t type);

/// Uninitialised memory that only grows. Its first use is slow, so it pays to keep it.
class Room {
 public:
  /// What it held is lost if it must grow.
  std::byte* at_least(std::size_t bytes);

 private:
  std::unique_ptr<std::byte, void (*)(void*)> bytes_{nullptr, std::free};
  std::size_t size_ = 0;
};

/// Values as HDF5 reads them. It frees what variable-length ones point to.
class Values {
 public:
  /// `what` names the data if they do not fit in memory. They lie in `room`, if one is lent.
  Values(Handle type, std::size_t count, const std::string& what, Room* room = nullptr);
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() { reclaim(); }

  std::byte* data() const { return data_; }

  /// Makes them ready to be read into again.
  void reclaim() noexcept;

  /// Calls `visit(type, address)` for each reference, however deep in a value.
  void for_each_reference(const std::function<void(hid_t, void*)>& visit);

 private:
  Handle type_;
  Handle space_;
  std::size_t count_;
  std::size_t size_;
  bool holds_pointers_;
  Room own_;
  std::byte* data_ = nullptr;
};

}  // namespace binnacle::hdf5::detail
