// This file is compiled with -ffast-math, as a user's may be. That flag applies to the tests too,
// so they make and compare their special values as integers.
#include "binnacle/group/group_reduce.hpp"
#include "binnacle/mesh/deposit.hpp"
#include "binnacle/search/neighbor_list.hpp"
#include "binnacle/space/bounding_box.hpp"
#include "binnacle/space/curve_keys.hpp"
#include "support/data.hpp"

using namespace test;

namespace {

using Bits = std::uint64_t;
constexpr Bits sign_bit = Bits{1} << 63;
constexpr Bits inf = Bits{0x7ff} << 52;
constexpr Bits no_number = Bits{0xfff} << 51;
constexpr Bits one = Bits{0x3ff} << 52;
constexpr Bits one_half = Bits{0x3fe} << 52;
constexpr Bits two = Bits{0x400} << 52;

Array<double> reals(const std::vector<Bits>& bits) {
  auto array = poisoned<double>(bits.size());
  upload(array.data(), bits.data(), bits.size() * sizeof(Bits));
  return array;
}

std::vector<Bits> bits_in(const Array<double>& array) {
  return to_host(Array<Bits>(reinterpret_cast<Bits*>(array.data()), array.size()));
}

/// Reduces each list into one result.
template <class Op>
std::vector<Bits> reduced(const std::vector<std::vector<Bits>>& lists, bool reproducible = false) {
  std::vector<int> ids;
  std::vector<Bits> values;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    ids.insert(ids.end(), lists[i].size(), static_cast<int>(i));
    values.insert(values.end(), lists[i].begin(), lists[i].end());
  }
  binnacle::GroupOptions options;
  options.reproducible = reproducible;
  const auto results = poisoned<double>(lists.size());
  binnacle::group_reduce(Exec(), to_device(ids), reals(values), results, Op{}, options);
  return bits_in(results);
}

}  // namespace

TEST_CASE("with fast math points that are not finite are still set aside") {
  const auto points =
      binnacle::columns(reals({one_half, no_number, inf, one_half, no_number | sign_bit, one}),
                        reals({one_half, one_half, one_half, inf | sign_bit, two, one}));
  const auto box = binnacle::bounding_box(Exec(), points);
  REQUIRE((box.lower[0] == 0.5 && box.lower[1] == 0.5 && box.upper[0] == 1 && box.upper[1] == 1));

  for (const bool periodic : {false, true}) {
    const binnacle::Grid<2> grid{{{{0, 0}}, {{2, 2}}, {{periodic, periodic}}}, {{1, 1}}};
    const auto count = poisoned<int>(1);
    binnacle::group_count(Exec(), binnacle::cell_ids(points, grid), count);
    REQUIRE_HOLDS(count, std::vector{2});
    const auto mass = poisoned<double>(1);
    binnacle::deposit(Exec(), points, reals(std::vector<Bits>(6, one)), grid, mass);
    REQUIRE(bits_in(mass) == std::vector{two});
    binnacle::NeighborList<Memory> list;
    binnacle::neighbor_list(Exec(), points, grid.box(), 0.75, list);
    REQUIRE_HOLDS(list.offsets, std::vector<Size>{0, 1, 1, 1, 1, 1, 2});
    REQUIRE_HOLDS(list.indices, std::vector{5, 0});
    const auto keys = poisoned<Bits>(6);
    binnacle::curve_keys(Exec(), points, grid.box(), keys);
    const Bits last = ~Bits{0};
    REQUIRE_HOLDS(keys, std::vector<Bits>{Bits{3} << 58, last, last, last, last, Bits{3} << 60});
  }

  binnacle::Box<2> broken;
  download(&broken.upper[0], reals({no_number}).data(), sizeof(double));
  REQUIRE_THROWS_AS(binnacle::Grid<2>(broken, {{1, 1}}), std::invalid_argument);
}

TEST_CASE("with fast math Min and Max still skip NaN and tell the zeros apart") {
  const std::vector<std::vector<Bits>> lists{{no_number, two, no_number | sign_bit, one},
                                             {no_number},
                                             {},
                                             {0, sign_bit, 0},
                                             {sign_bit, 0, sign_bit},
                                             {inf, inf | sign_bit}};
  REQUIRE(reduced<binnacle::Min>(lists) ==
          std::vector{one, inf, inf, sign_bit, sign_bit, inf | sign_bit});
  REQUIRE(reduced<binnacle::Max>(lists) ==
          std::vector<Bits>{two, inf | sign_bit, inf | sign_bit, 0, 0, inf});
}

TEST_CASE("with fast math reproducible sums keep their bits") {
  const Bits tiny = Bits{3} << 52;
  const Bits large = one + (Bits{55} << 52);
  REQUIRE(reduced<binnacle::Sum>({{one, inf},
                                  {inf | sign_bit, one},
                                  {inf, inf | sign_bit},
                                  {two, no_number},
                                  {tiny, tiny},
                                  {large, one, large | sign_bit}},
                                 true) ==
          std::vector{inf, inf | sign_bit, no_number, no_number, tiny + (Bits{1} << 52), one});
}
