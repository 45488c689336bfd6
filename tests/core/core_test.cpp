// The workspace, the key codec, the operators, and what a call shows to Kokkos Tools.
#include "binnacle/group/bin.hpp"
#include "binnacle/group/permute.hpp"
#include "binnacle/sort/sort.hpp"
#include "support/reference_sort.hpp"
#include "support/tool_log.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

template <class Key>
void check_codec(Random& random) {
  for (const Key key : random_bits<Key>(random, 1000)) {
    const auto bits = binnacle::KeyCodec<Key>::encode(key);
    REQUIRE(bits == standing(key));
    REQUIRE(standing(binnacle::KeyCodec<Key>::decode(bits)) == standing(key));
  }
}

template <class Op>
double joined(Op op, std::initializer_list<double> values) {
  double total = 7;
  op.init(total);
  for (const double value : values) op.join(total, value);
  return total;
}

}  // namespace

TEST_CASE("KeyCodec keeps the order") {
  Random random(8);
  check_codec<std::int8_t>(random);
  check_codec<std::uint16_t>(random);
  check_codec<std::int64_t>(random);
  check_codec<float>(random);
  check_codec<double>(random);
  REQUIRE(binnacle::KeyCodec<float>::encode(-0.0F) == 0x80000000U);
}

TEST_CASE("Min and Max skip NaN and tell the zeros apart") {
  const double nan = std::nan("");
  REQUIRE(joined(binnacle::Min{}, {nan, 2, nan}) == 2);
  REQUIRE(joined(binnacle::Max{}, {nan}) == -HUGE_VAL);
  REQUIRE(std::signbit(joined(binnacle::Min{}, {0.0, -0.0, 0.0})));
  REQUIRE(!std::signbit(joined(binnacle::Max{}, {-0.0, 0.0, -0.0})));
}

TEST_CASE("Workspace grows and moves and keeps its limit") {
  binnacle::Workspace workspace(Exec(), 1000);
  workspace.reserve(600);
  workspace.reserve(10);
  REQUIRE(workspace.bytes() == 600);
  REQUIRE_THROWS_AS(workspace.reserve(1001), binnacle::WorkspaceTooSmall);
  binnacle::Workspace<Exec> other;
  other = std::move(workspace);
  REQUIRE(other.bytes() == 600);
  REQUIRE(other.limit() == 1000);
  other.release();
  REQUIRE(other.bytes() == 0);
}

TEST_CASE("a borrowed workspace of the stated size is enough") {
  Random random(9);
  const auto input = random_bits<std::uint64_t>(random, 100'000);
  const auto keys = to_device(input);
  const auto values = to_device(iota(100'000));
  std::size_t needed = 0;
  try {
    binnacle::sort_by_key(binnacle::Workspace(Exec(), 0), keys, values);
  } catch (const binnacle::WorkspaceTooSmall& error) {
    needed = error.bytes_needed();
  }
  const auto memory = poisoned<char>(needed + 4);
  binnacle::Workspace borrowed(Exec(), memory.data() + 3, needed);
  const ToolLog log;
  binnacle::sort_by_key(borrowed, keys, values);
  // Kokkos may allocate scratch of its own for an instance's first team kernel.
  for (const std::string& label : log.allocations()) REQUIRE(label.rfind("Kokkos::", 0) == 0);
  REQUIRE_HOLDS(values, sorted_order(input));
  REQUIRE(to_host(memory).back() == 0x5a);
}

TEST_CASE("sorts keep the memory contract at any size") {
  const auto one = poisoned<std::uint64_t>(1);
  const auto needed = [](const auto& call) -> double {
    try {
      call(binnacle::Workspace(Exec(), 0));
    } catch (const binnacle::WorkspaceTooSmall& error) {
      return static_cast<double>(error.bytes_needed());
    }
    return HUGE_VAL;
  };
  for (const binnacle::Algorithm algorithm : algorithms) {
    double before = 0;
    for (Size n = 2; n < Size{1} << 31; n += n / 7 + 1) {
      CAPTURE(algorithm, n);
      // The calls stop at the limit, so the Views need no memory behind them.
      const Array<std::uint64_t> keys(one.data(), n);
      const Array<int> values(reinterpret_cast<int*>(one.data()), n);
      binnacle::SortOptions options;
      options.algorithm = algorithm;
      options.nearly_sorted = algorithm == binnacle::Algorithm::onesweep;
      const double in_place =
          needed([&](auto on) { binnacle::sort_by_key(on, keys, values, options); });
      REQUIRE(in_place <= 12.5 * n + (4 << 20));
      REQUIRE(in_place >= std::exchange(before, in_place));
      REQUIRE(needed([&](auto on) { binnacle::sort_permutation(on, keys, values, options); }) <=
              20.5 * n + (4 << 20));
    }
  }
}

TEST_CASE("a warm call allocates nothing and labels its kernels") {
  Random random(10);
  const Size n = Fixture<Usual>::many;
  const auto keys = to_device(random_bits<std::uint64_t>(random, n));
  const auto ids = to_device(random_below(random, n, 999));
  binnacle::Workspace workspace{Exec()};
  binnacle::Bins<Memory> bins;
  const auto step = [&](Size live) {
    const auto range = std::pair(Size{0}, live);
    binnacle::sort_by_key(workspace, Kokkos::subview(keys, range), Kokkos::subview(ids, range));
    binnacle::bin(workspace, Kokkos::subview(ids, range), 999, bins);
    binnacle::permute(workspace, bins.permutation, keys, ids);
  };
  step(n);
  const ToolLog log;
  for (const Size live : {n, n / 3, Size{100}}) step(live);
  REQUIRE(log.allocations().empty());
  REQUIRE(log.regions().size() == 9);
  REQUIRE(log.kernels().size() > 9);
  for (const auto& [region, kernel] : log.kernels()) REQUIRE(kernel.rfind(region + "::", 0) == 0);
  workspace.release();
  step(n);
  REQUIRE(log.allocations().at(0) == "binnacle::workspace");
}
