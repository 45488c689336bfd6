#pragma once

#include <algorithm>
#include <cstddef>

#include "binnacle/core/numbers.hpp"

namespace binnacle::detail {

/// Hands out aligned pieces of a block. Without a block it only adds up their sizes, so one
/// description both sizes and carves a call's temporaries.
class Arena {
 public:
  static constexpr std::size_t alignment = 256;

  explicit Arena(char* block = nullptr) : block_(block) {}

  template <class T>
  T* take(Count count) {
    const std::size_t begin = used_;
    used_ += ceil_div(static_cast<std::size_t>(count) * sizeof(T), alignment) * alignment;
    peak_ = std::max(peak_, used_);
    return block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + begin);
  }

  /// Runs `describe`, whose pieces share their bytes with whatever is taken next. That suits
  /// temporaries of phases that follow each other, or of which only one runs.
  template <class Describe>
  auto overlay(const Describe& describe) {
    const std::size_t mark = used_;
    auto pieces = describe(*this);
    used_ = mark;
    return pieces;
  }

  /// The size of a block of any alignment that holds the pieces.
  std::size_t bytes() const { return peak_ == 0 ? 0 : peak_ + alignment; }

 private:
  char* block_;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

/// The size of a block that holds what `describe(Arena&)` takes.
template <class Describe>
std::size_t bytes_for(const Describe& describe) {
  Arena sizing;
  describe(sizing);
  return sizing.bytes();
}

}  // namespace binnacle::detail
