#pragma once

#include "binnacle/sort/sort.hpp"
#include "support/reference_sort.hpp"
#include "support/tunings.hpp"

namespace test {

/// Checks order, stability and bits of sort_by_key, by every algorithm.
template <class On, class Key>
void check_sort_by_key(const On& on, const std::vector<Key>& input,
                       binnacle::SortOptions options = {}) {
  const std::vector<int> order = sorted_order(input, options);
  for (const binnacle::Algorithm algorithm : algorithms) {
    CAPTURE(input.size(), sizeof(Key), algorithm, options.descending, options.begin_bit,
            options.end_bit);
    options.algorithm = algorithm;
    const auto keys = to_device(input);
    const auto values = to_device(iota(static_cast<Size>(input.size())));
    binnacle::sort_by_key(on, keys, values, options);
    REQUIRE_HOLDS(values, order);
    REQUIRE_HOLDS(keys, gathered(input, order));
  }
}

inline binnacle::SortOptions descending() {
  binnacle::SortOptions options;
  options.descending = true;
  return options;
}

}  // namespace test
