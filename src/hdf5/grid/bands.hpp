// Keeps small amounts from being lost beside large ones.
//
// A reproducible deposit rounds every term to 2^-59 of the largest amount. A field such as an ion
// fraction spans far more than that. So the sizes of each amount are split into *bands* of 24
// powers of two. Each band is deposited in a pass of its own, with its own step, and the passes'
// totals are added. Every amount then keeps at least 36 bits. Most fields have one band or two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "binnacle/group/detail/reproducible.hpp"
#include "hdf5/base/ranks.hpp"

namespace binnacle::hdf5::detail {

/// Sizes are FixedPoint scales. Tables are row-major, with a column per amount.
class Bands {
  using FixedPoint = binnacle::detail::FixedPoint;

 public:
  explicit Bands(std::size_t amounts) : is_seen_(amounts * num_scales), tops_(amounts) {}

  /// Notes the sizes of an amount, which `value_of` gives for so many rows.
  template <class Value>
  void see(std::size_t amount, std::int64_t rows, const Value& value_of) {
    std::int64_t* const is_seen = &is_seen_[amount * num_scales];
    for (std::int64_t row = 0; row < rows; ++row) is_seen[FixedPoint::scale_of(value_of(row))] = 1;
  }

  /// Collective. Draws the bands around all that was seen, from the largest size down.
  void draw(const Ranks& ranks) {
    ranks.add_up(is_seen_.data(), static_cast<std::int64_t>(is_seen_.size()));
    for (std::size_t amount = 0; amount < tops_.size(); ++amount) {
      std::vector<unsigned>& tops = tops_[amount];
      for (unsigned scale = FixedPoint::largest_finite_scale; scale > FixedPoint::scale_of(0);
           --scale) {
        const bool is_covered = !tops.empty() && scale + width > tops.back();
        if (is_seen_[amount * num_scales + scale] != 0 && !is_covered) tops.push_back(scale);
      }
      passes_ = std::max(passes_, tops.size());
    }
  }

  std::size_t passes() const { return passes_; }

  /// The scales for a deposit of one pass. The steps are coarser if the sums of so many particles
  /// would overflow.
  std::vector<unsigned> scales(std::size_t pass, std::int64_t particles) const {
    const auto coarser = static_cast<unsigned>(
        binnacle::detail::bit_width(particles / (binnacle::detail::most_reproducible_values / 2)));
    std::vector<unsigned> scales(tops_.size());
    for (std::size_t amount = 0; amount < tops_.size(); ++amount)
      scales[amount] = std::min(top(amount, pass) + coarser, FixedPoint::largest_finite_scale);
    return scales;
  }

  /// Sets to 0 all in a table that belongs to other passes. Infinities and NaN belong to the first.
  void keep_pass(std::size_t pass, double* table, std::int64_t rows) const {
    if (passes_ == 1) return;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::size_t amount = 0; amount < tops_.size(); ++amount, ++table) {
        const unsigned scale = FixedPoint::scale_of(*table);
        const bool belongs = FixedPoint::is_finite(scale)
                                 ? scale <= top(amount, pass) && scale + width > top(amount, pass)
                                 : pass == 0;
        if (!belongs) *table = 0;
      }
    }
  }

 private:
  static constexpr unsigned width = 24;
  /// The last is that of infinities and NaN.
  static constexpr std::size_t num_scales = FixedPoint::largest_finite_scale + 2;

  /// The largest size in a band. An amount with fewer bands gets that of 0.
  unsigned top(std::size_t amount, std::size_t pass) const {
    return pass < tops_[amount].size() ? tops_[amount][pass] : FixedPoint::scale_of(0);
  }

  std::vector<std::int64_t> is_seen_;
  std::vector<std::vector<unsigned>> tops_;
  std::size_t passes_ = 1;
};

}  // namespace binnacle::hdf5::detail
