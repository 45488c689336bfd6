#include "binnacle/core/detail/overlap.hpp"

#include <bitset>

#include "support/data.hpp"

using namespace test;

namespace {

using ByteSet = std::bitset<4096>;

/// A random footprint of up to three axes within `memory`, and its bytes one by one.
std::pair<binnacle::detail::Footprint, ByteSet> random_footprint(Random& random,
                                                                 const char* memory) {
  const auto begin = static_cast<Size>(random() % 100);
  const Size piece = Size{1} << random() % 4;
  binnacle::detail::Footprint footprint(memory + begin, piece);
  ByteSet bytes;
  for (Size i = 0; i < piece; ++i) bytes.set(begin + i);
  for (auto axes = random() % 4; axes > 0; --axes) {
    const auto count = static_cast<Size>(random() % 12);
    const auto stride = static_cast<Size>(random() % 2 == 0 ? random() % 90 : random() % 4 * 24);
    footprint.repeat(count, stride);
    const ByteSet one = std::exchange(bytes, {});
    for (Size i = 0; i < count; ++i) bytes |= one << i * stride;
  }
  return {footprint, bytes};
}

}  // namespace

TEST_CASE("two footprints overlap exactly if they share a byte") {
  Random random(50);
  const std::vector<char> memory(ByteSet().size());
  int found[2] = {};
  for (int trial = 0; trial < 20'000; ++trial) {
    CAPTURE(trial);
    const auto [a, bytes_of_a] = random_footprint(random, memory.data());
    const auto [b, bytes_of_b] = random_footprint(random, memory.data());
    REQUIRE(a.overlaps(b) == (bytes_of_a & bytes_of_b).any());
    ++found[a.overlaps(b) ? 1 : 0];
  }
  REQUIRE(std::min(found[0], found[1]) > 5000);
}
