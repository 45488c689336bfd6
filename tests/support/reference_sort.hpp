// The order that the sorts promise, worked out with no code of the library's.
#pragma once

#include <cmath>

#include "binnacle/sort/options.hpp"
#include "support/data.hpp"

namespace test {

/// How many keys of the type are below `key`, with -0 counted as +0.
template <class Key>
std::uint64_t standing(Key key) {
  const std::uint64_t half = std::uint64_t{1} << (8 * sizeof(Key) - 1);
  if constexpr (std::is_floating_point_v<Key>) {
    std::uint64_t magnitude = 0;
    std::memcpy(&magnitude, &key, sizeof(Key));
    magnitude %= half;
    return std::signbit(key) && magnitude != 0 ? half - 1 - magnitude : half + magnitude;
  } else {
    return static_cast<std::uint64_t>(key) + (std::is_signed_v<Key> ? half : 0);
  }
}

inline std::vector<int> stable_order(const std::vector<std::uint64_t>& standings) {
  std::vector<int> order = iota(static_cast<Size>(standings.size()));
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return standings[a] < standings[b]; });
  return order;
}

template <class Key>
std::vector<int> sorted_order(const std::vector<Key>& keys,
                              const binnacle::SortOptions& options = {}) {
  const int end = options.end_bit < 0 ? static_cast<int>(8 * sizeof(Key)) : options.end_bit;
  return stable_order(tabulate(static_cast<Size>(keys.size()), [&](Size i) {
    const std::uint64_t window = end == options.begin_bit ? 0
                                                          : standing(keys[i]) << (64 - end) >>
                                                                (64 - end + options.begin_bit);
    return options.descending ? ~window : window;
  }));
}

inline constexpr binnacle::Algorithm algorithms[] = {binnacle::Algorithm::automatic,
                                                     binnacle::Algorithm::onesweep,
                                                     binnacle::Algorithm::reduce_then_scan};

/// Keys in order, of which a share has been replaced by random ones or nudged.
template <class Key>
std::vector<Key> nearly_sorted(Random& random, Size n, Size range, int percent) {
  std::vector<Key> keys = random_below<Key>(random, n, range);
  std::sort(keys.begin(), keys.end());
  for (Key& key : keys) {
    if (static_cast<int>(random() % 100) >= percent) continue;
    key = static_cast<Key>(random() % 2 == 0 ? random() % range
                                             : (key + range - 1 + random() % 3) % range);
  }
  return keys;
}

}  // namespace test
