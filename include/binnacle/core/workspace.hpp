#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "binnacle/core/errors.hpp"
#include "binnacle/core/kokkos_version.hpp"

namespace binnacle {
namespace detail {
template <class Exec>
class Call;
}

/// An execution space instance and the temporaries used on it. Reuse of the memory is ordered by
/// the instance, so a warm call neither allocates nor fences. It serves one host thread at a time,
/// and must be destroyed before Kokkos is finalized.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Workspace {
  static_assert(Kokkos::is_execution_space<Exec>::value,
                "binnacle::Workspace: needs a Kokkos execution space");

 public:
  using execution_space = Exec;
  using memory_space = typename Exec::memory_space;

  /// Grows on demand, to at most `limit` bytes.
  explicit Workspace(const Exec& exec = Exec(),
                     std::size_t limit = std::numeric_limits<std::size_t>::max())
      : exec_(exec), limit_(limit) {}

  /// Borrows `bytes` bytes of `memory_space` at `pointer`, of any alignment, and never allocates.
  /// The memory must outlive the work given to `exec`.
  Workspace(const Exec& exec, void* pointer, std::size_t bytes)
      : exec_(exec), data_(static_cast<char*>(pointer)), bytes_(bytes), limit_(bytes) {
    detail::require(pointer != nullptr || bytes == 0, "binnacle::Workspace",
                    "a null pointer cannot lend ", bytes, " bytes");
  }

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  Workspace(Workspace&& other) noexcept
      : exec_(other.exec_),
        owned_(std::exchange(other.owned_, Storage())),
        data_(std::exchange(other.data_, nullptr)),
        bytes_(std::exchange(other.bytes_, 0)),
        limit_(other.limit_) {}

  Workspace& operator=(Workspace&& other) noexcept {
    Workspace taken(std::move(other));
    std::swap(exec_, taken.exec_);
    std::swap(owned_, taken.owned_);
    std::swap(data_, taken.data_);
    std::swap(bytes_, taken.bytes_);
    std::swap(limit_, taken.limit_);
    return *this;
  }

  ~Workspace() { release(); }

  const Exec& exec() const noexcept { return exec_; }
  /// The bytes held now.
  std::size_t bytes() const noexcept { return bytes_; }
  std::size_t limit() const noexcept { return limit_; }

  /// Grows to at least `bytes`. Throws WorkspaceTooSmall past the limit.
  void reserve(std::size_t bytes) { acquire("binnacle::Workspace::reserve", bytes); }

  /// Waits for the instance and frees the memory. Borrowed memory stays in use.
  void release() {
    if (owned_.data() == nullptr) return;
    detail::fence(exec_, "binnacle::Workspace::release");
    owned_ = Storage();
    data_ = nullptr;
    bytes_ = 0;
  }

 private:
  friend class detail::Call<Exec>;
  using Storage = Kokkos::View<char*, memory_space>;

  char* acquire(const std::string& call, std::size_t bytes) {
    if (bytes <= bytes_) return data_;
    if (bytes > limit_) throw WorkspaceTooSmall(call, bytes, limit_);
    release();  // first, so that the old and the new never add up
    owned_ = Storage(
        Kokkos::view_alloc(exec_, Kokkos::WithoutInitializing, std::string("binnacle::workspace")),
        bytes);
    data_ = owned_.data();
    bytes_ = bytes;
    return data_;
  }

  Exec exec_;
  Storage owned_;
  char* data_ = nullptr;
  std::size_t bytes_ = 0;
  std::size_t limit_;
};

}  // namespace binnacle
