#pragma once

#include <cstddef>
#include <sstream>
#include <stdexcept>
#include <string>

namespace binnacle {

/// Thrown, before any of the caller's data is written, when no algorithm fits a workspace's limit.
class WorkspaceTooSmall : public std::runtime_error {
 public:
  WorkspaceTooSmall(const std::string& call, std::size_t needed, std::size_t limit)
      : WorkspaceTooSmall(call + ": needs a workspace of " + std::to_string(needed) +
                              " bytes, but the limit is " + std::to_string(limit),
                          needed) {}
  WorkspaceTooSmall(const std::string& message, std::size_t needed)
      : std::runtime_error(message), needed_(needed) {}

  /// The smallest limit under which the call succeeds.
  std::size_t bytes_needed() const noexcept { return needed_; }

 private:
  std::size_t needed_;
};

namespace detail {

/// Whether preconditions on what Views contain are checked, by kernels that abort.
#if defined(NDEBUG)
inline constexpr bool debug_checks = false;
#else
inline constexpr bool debug_checks = true;
#endif

/// Throws std::invalid_argument, with `call` and then `parts` as its message, unless `holds`.
template <class... Parts>
void require(bool holds, const std::string& call, const Parts&... parts) {
  if (holds) return;
  std::ostringstream message;
  message << call << ": ";
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

}  // namespace detail
}  // namespace binnacle
