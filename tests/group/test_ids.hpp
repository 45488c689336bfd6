// Seeded ids of the shapes that take different ways through bin and regroup.
#pragma once

#include "support/tunings.hpp"

namespace test {

struct IdShape {
  /// The mean number of rows in a bin.
  double per_bin;
  /// Percentages of the rows: that moved to a near bin, that have any id, that are stray, and that
  /// are all in one bin.
  int near = 0;
  int anywhere = 0;
  int stray = 0;
  int crowded = 0;

  Size bins(Size n) const { return static_cast<Size>(static_cast<double>(n) / per_bin) + 1; }

  std::vector<int> draw(Random& random, Size n) const {
    const Size count = bins(n);
    const auto chance = [&](int percent) { return static_cast<int>(random() % 100) < percent; };
    return tabulate(n, [&](Size i) {
      Size id = i * count / n;
      if (chance(near)) id = (id + static_cast<Size>(random() % 7)) % count;
      if (chance(anywhere)) id = static_cast<Size>(random() % count);
      if (chance(stray)) id = chance(50) ? -1 : count;
      return static_cast<int>(chance(crowded) ? count / 2 : id);
    });
  }
};

/// The rows of each bin, and then the stray ones.
template <class Id>
std::vector<std::vector<int>> members_of(const std::vector<Id>& ids, Size num_bins) {
  std::vector<std::vector<int>> members(num_bins + 1);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<Size>(ids[i]);
    members[id >= 0 && id < num_bins ? id : num_bins].push_back(static_cast<int>(i));
  }
  return members;
}

/// Enough rows for every way that the tuning has, where that is no more than a few million.
template <class Tuning>
constexpr Size rows_for_every_way() {
  using Tuned = detail::GroupTuning<Tuning>;
  if constexpr (Tuning::for_host) {
    return 17 * Tuned::cached_bins + 1;
  } else {
    return std::max(Tuned::short_sort_limit + 1, Fixture<Tuning>::many);
  }
}

enum class Species : std::int16_t { none = -1, electron, ion, neutral };

}  // namespace test
