// digit_histogram and runs.
#include "binnacle/sort/digit_histogram.hpp"
#include "binnacle/sort/runs.hpp"
#include "support/reference_sort.hpp"
#include "support/tunings.hpp"

using namespace test;
using Counts = Kokkos::View<int**, Kokkos::LayoutRight, Memory>;

TUNED_TEST_CASE("digit_histogram counts digits of any width") {
  FIXTURE(f);
  for (const int width : {1, 5, 8, 13}) {
    for (const Size n : {Size{f.many}, Size{0}}) {
      CAPTURE(width, n);
      binnacle::SortOptions options;
      options.begin_bit = 2;
      options.descending = width == 5;
      const auto input = random_bits<float>(f.random, n, 1);
      const int places = (30 + width - 1) / width;
      std::vector<int> expected(places << width);
      for (const float key : input) {
        const std::uint64_t window =
            (options.descending ? 0xffffffff - standing(key) : standing(key)) / 4;
        for (int place = 0; place < places; ++place)
          ++expected[(place << width) + (window >> place * width) % (1 << width)];
      }
      const Counted<float> keys{to_device(input)};
      const auto counts = poisoned<int>(expected.size());
      binnacle::digit_histogram(f.on, binnacle::computed(n, keys),
                                Counts(counts.data(), places, 1 << width), options);
      REQUIRE_HOLDS(counts, expected);
      REQUIRE(keys.each_once());
    }
  }
}

TEST_CASE("digit_histogram refuses counts of the wrong shape") {
  const auto keys = poisoned<int>(3);
  REQUIRE_THROWS_WITH(binnacle::digit_histogram(Exec(), keys, Counts("counts", 4, 255)),
                      mentions("no power of two"));
  REQUIRE_THROWS_WITH(binnacle::digit_histogram(Exec(), keys, Counts("counts", 3, 256)),
                      mentions("make 4 digits"));
}

TUNED_TEST_CASE("runs lists each distinct prefix") {
  FIXTURE(f);
  for (const Size n : f.sizes()) {
    for (const int shift : {0, 6, 32}) {
      CAPTURE(n, shift);
      auto input = random_below(f.random, n, n + 1, -n);
      std::sort(input.begin(), input.end());
      std::vector<int> keys;
      std::vector<Size> offsets;
      for (Size i = 0; i < n; ++i) {
        const auto prefix = static_cast<int>(std::floor(std::ldexp(input[i], -shift)));
        if (i > 0 && prefix == keys.back()) continue;
        keys.push_back(prefix);
        offsets.push_back(i);
      }
      offsets.push_back(n);
      const Counted<int> sorted{to_device(input)};
      const auto found = shift == 0 ? binnacle::runs(f.on, sorted.values)
                                    : binnacle::runs(f.on, binnacle::computed(n, sorted), shift);
      REQUIRE_HOLDS(found.keys, keys);
      REQUIRE_HOLDS(found.offsets, offsets);
      REQUIRE((shift == 0 || sorted.each_once()));
    }
  }
  REQUIRE_THROWS_WITH(binnacle::runs(f.on, poisoned<int>(1), 33),
                      mentions("binnacle::runs: shift is 33"));
}
