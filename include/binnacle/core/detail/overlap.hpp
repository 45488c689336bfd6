// Whether two arrays share a byte. The answer is exact, so that the columns of one table, whose
// address ranges interleave, count as apart.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "binnacle/core/call.hpp"
#include "binnacle/core/span.hpp"

namespace binnacle::detail {

/// The bytes of an array, as equal pieces that repeat along some axes.
class Footprint {
 public:
  /// A single piece. One at a null address counts as empty.
  Footprint(const void* data, Count bytes)
      : begin_(static_cast<Count>(reinterpret_cast<std::uintptr_t>(data))),
        piece_(data == nullptr ? 0 : bytes) {}

  template <class View>
  static Footprint of(const View& view) {
    constexpr Count bytes = sizeof(typename View::value_type);
    Footprint footprint(view.data(), bytes);
    for (int axis = rank_of<View>() - 1; axis >= 0; --axis) {
      footprint.repeat(static_cast<Count>(view.extent(axis)),
                       static_cast<Count>(view.stride(axis)) * bytes);
    }
    return footprint;
  }

  /// Adds an axis of `count` copies, `stride` bytes apart.
  Footprint& repeat(Count count, Count stride) {
    if (count == 0) piece_ = 0;
    if (stride <= piece_) {
      piece_ += piece_ == 0 ? 0 : (count - 1) * stride;
    } else if (count > 1) {
      axes_[rank_++] = {count, stride};
    }
    return *this;
  }

  Count begin() const { return begin_; }
  Count end() const {
    Count last = begin_;
    for (int i = 0; i < rank_; ++i) last += (axes_[i].count - 1) * axes_[i].stride;
    return piece_ == 0 ? begin_ : last + piece_;
  }

  bool overlaps(const Footprint& other) const {
    if (std::max(begin_, other.begin_) >= std::min(end(), other.end())) return false;
    if (rank_ > 1) return any_slice_overlaps(other);
    if (other.rank_ > 1) return other.any_slice_overlaps(*this);
    return axes_[0].stride >= other.axes_[0].stride ? any_piece_overlaps(other)
                                                    : other.any_piece_overlaps(*this);
  }

 private:
  struct Repeat {
    Count count = 1;
    Count stride = 1;
  };

  // Cuts across the shortest axis, which gives the fewest slices.
  bool any_slice_overlaps(const Footprint& other) const {
    Footprint slice = *this;
    Repeat* const shortest =
        std::min_element(slice.axes_, slice.axes_ + rank_,
                         [](const Repeat& a, const Repeat& b) { return a.count < b.count; });
    const Repeat cut = *shortest;
    *shortest = slice.axes_[--slice.rank_];
    for (Count i = 0; i < cut.count; ++i, slice.begin_ += cut.stride) {
      if (slice.overlaps(other)) return true;
    }
    return false;
  }

  // Both footprints have one axis at most. After `period` of this one's pieces, the two are in the
  // same relative position again. So only that many pieces are tried, and one more that may lie
  // across the other's start.
  bool any_piece_overlaps(const Footprint& other) const {
    const Repeat own = axes_[0];
    const Repeat its = other.axes_[0];
    const Count period = its.stride / std::gcd(own.stride, its.stride);
    const Count first = first_ending_after(other.begin_);
    for (Count i = first; i < std::min(own.count, first + period + 1); ++i) {
      const Count at = begin_ + i * own.stride;
      const Count next = other.first_ending_after(at);
      if (next < its.count && other.begin_ + next * its.stride < at + piece_) return true;
    }
    return false;
  }

  Count first_ending_after(Count address) const {
    const Count past = address - (begin_ + piece_);
    return past < 0 ? 0 : past / axes_[0].stride + 1;
  }

  Count begin_;
  Count piece_;
  int rank_ = 0;
  Repeat axes_[8];
};

/// What a computed input reads cannot be seen, so it overlaps nothing.
template <class Input>
bool overlaps([[maybe_unused]] const Footprint& footprint, [[maybe_unused]] const Input& input) {
  if constexpr (Kokkos::is_view<Input>::value) {
    return footprint.overlaps(Footprint::of(input));
  } else {
    return false;
  }
}

/// Requires that a View which the call writes shares no byte with any of the other arguments. Each
/// argument follows its name.
template <class Exec, class Written, class Other, class... More>
void require_apart(const Call<Exec>& call, const char* name, const Written& written,
                   const char* other_name, const Other& other, const More&... more) {
  call.require(!overlaps(Footprint::of(written), other), name, " and ", other_name,
               " overlap in memory, but an array that is written must overlap no other argument");
  if constexpr (sizeof...(More) > 0) require_apart(call, name, written, more...);
}

}  // namespace binnacle::detail
