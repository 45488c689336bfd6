#include <cmath>

#include "mpi/ranks.hpp"
#include "support/tool_log.hpp"

using namespace test;
using Key = std::int64_t;

namespace {

/// Sorts, checks keys and stability against the sort of the whole, and returns the parts after it.
template <class On, class Weights = mpi::EqualWeights>
Parts check_sort(On&& on, const std::vector<Key>& input, const Parts& before,
                 const binnacle::SortOptions& options = {},
                 const mpi::Balance<Weights>& balance = {}) {
  CAPTURE(before, options.descending, options.begin_bit, options.end_bit);
  const std::vector<int> order = sorted_order(input, options);
  const auto given = to_device(own(input, before));
  auto keys = given;
  auto values = to_device(own(iota(before.back()), before));
  mpi::sort_by_key(on, world(), keys, values, options, balance);
  Parts after = parts_of_size(static_cast<Size>(keys.size()));
  REQUIRE(after.back() == before.back());
  REQUIRE_HOLDS(values, own(order, after));
  REQUIRE_HOLDS(keys, own(gathered(input, order), after));
  REQUIRE_HOLDS(given, own(input, before));
  return after;
}

std::vector<std::vector<Key>> hard_inputs(Random& random, Size n) {
  return {
      random_bits<Key>(random, n),
      random_bits<Key>(random, n, 9),
      std::vector<Key>(n, 77),
      tabulate(
          n, [&](Size) { return random() % 2 == 0 ? detail::lowest<Key> : detail::largest<Key>; }),
      tabulate(n, [&](Size) { return random() % 10 == 0 ? static_cast<Key>(random()) : 5; }),
      tabulate(n, [](Size i) { return -i / 3; })};
}

}  // namespace

TEST_CASE("mpi::sort_by_key is the stable sort of the whole and balances to one particle") {
  Fixture<Usual> f;
  for (const Size n : {many, Size{0}, Size{1}, Size{world().size() - 1}, Size{256}}) {
    for (const auto& input : hard_inputs(f.random, n)) {
      for (const Parts& before : ways_to_part(f.random, n))
        REQUIRE(check_sort(f.on, input, before) == even_parts(n));
    }
  }
}

TEST_CASE("mpi::sort_by_key of parts that each rank has to split") {
  Fixture<Usual> f;
  const Size n = enough_to_split();
  for (const auto& input : hard_inputs(f.random, n)) {
    const ToolLog log;
    REQUIRE(check_sort(f.on, input, even_parts(n)) == even_parts(n));
    REQUIRE(log.kernels().at(0).label == "binnacle::mpi::sort_by_key::sample");
  }
}

TEST_CASE("mpi::sort_by_key takes a direction and a bit window") {
  Fixture<Usual> f;
  for (const auto& [begin, end] : {std::pair(0, 0), {63, 64}, {5, 6}, {3, 20}, {1, 64}}) {
    binnacle::SortOptions options;
    options.descending = begin % 4 == 1;
    options.begin_bit = begin;
    options.end_bit = end;
    options.algorithm = algorithms[end % 3];
    REQUIRE(check_sort(f.on, random_bits<Key>(f.random, many), even_parts(many), options) ==
            even_parts(many));
  }
}

TEST_CASE("mpi::sort_by_key merges as a GPU does") {
  Fixture<std::conditional_t<on_gpu, Usual, TinyTuning<detail::OneLane, 1>>> f;
  for (const auto& input : hard_inputs(f.random, 3001)) check_sort(f.on, input, even_parts(3001));
}

TEST_CASE("mpi::sort_by_key balances by the ranks' shares") {
  Fixture<Usual> f;
  mpi::Balance balance;
  const int ranks = world().size();
  balance.share = ranks == 1 ? 1 : world().rank() * 0.1;
  for (const auto& input : hard_inputs(f.random, many)) {
    const Parts after = check_sort(f.on, input, even_parts(many), {}, balance);
    for (int rank = 0; rank < ranks && ranks > 1; ++rank) {
      const double wanted = 2.0 * many * rank / (ranks * (ranks - 1));
      REQUIRE(std::abs(after[rank + 1] - after[rank] - wanted) <= 1);
    }
  }
}

TEST_CASE("mpi::sort_by_key balances by the particles' weights") {
  Fixture<Usual> f;
  for (const double unit : {1.0, 0x1p-1060, 0x1p1000, 0.0}) {
    const auto steps =
        tabulate(many, [&](Size i) { return i < many / 2 ? f.random() % 2 : f.random() % 50; });
    const auto weights =
        tabulate(many, [&](Size i) { return static_cast<double>(steps[i]) * unit; });
    for (const auto& input : {random_bits<Key>(f.random, many), std::vector<Key>(many, 3)}) {
      CAPTURE(unit);
      const Parts before = ways_to_part(f.random, many).back();
      const Parts after =
          check_sort(f.on, input, before, {}, mpi::Balance{to_device(own(weights, before))});
      if (unit == 0) REQUIRE(after == even_parts(many));
      const auto mine = own(gathered(steps, sorted_order(input)), after);
      const double mean = std::accumulate(steps.begin(), steps.end(), 0.0) / world().size();
      if (unit != 0) REQUIRE(std::abs(std::accumulate(mine.begin(), mine.end(), 0.0) - mean) <= 49);
    }
  }
}

TEST_CASE("a rank with no share gets no particle whatever the weights") {
  Fixture<Usual> f;
  const auto keys = iota<Key>(200);
  const Parts before = even_parts(200);
  const auto weights = tabulate(200, [](Size i) { return i >= 90 && i < 110 ? 1.0 : 0.0; });
  // Each bit of `sharing` says whether that rank has a share.
  for (int sharing = 1; sharing < 1 << std::min(world().size(), 5); ++sharing) {
    mpi::Balance balance{to_device(own(weights, before))};
    balance.share = world().rank() < 5 ? sharing >> world().rank() & 1 : 0;
    for (const bool together : {false, true}) {
      CAPTURE(sharing, together);
      balance.keep_equal_keys_together = together;
      const Parts after = check_sort(f.on, keys, before, {}, balance);
      REQUIRE(own(keys, after).empty() == (balance.share == 0));
    }
  }
}

TEST_CASE("mpi::sort_by_key can keep equal keys on one rank") {
  Fixture<Usual> f;
  mpi::Balance balance;
  balance.keep_equal_keys_together = true;
  for (const auto& input : hard_inputs(f.random, many)) {
    const auto sorted = gathered(input, sorted_order(input));
    const Parts after = check_sort(f.on, input, even_parts(many), {}, balance);
    for (int rank = 1; rank < world().size(); ++rank) {
      const Size exact = even_parts(many)[rank];
      const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), sorted[exact - 1]);
      const Size begin = first - sorted.begin();
      const Size end = last - sorted.begin();
      REQUIRE(after[rank] == (exact - begin <= end - exact ? begin : end));
    }
  }
}

TEST_CASE("an error on one rank is thrown on all and leaves the data") {
  Random random(3);
  const auto input = own(random_bits<Key>(random, many), even_parts(many));
  auto keys = to_device(input);
  auto values = to_device(iota(static_cast<Size>(input.size())));
  auto short_values = is_last_rank() ? poisoned<int>(2) : values;
  REQUIRE_THROWS_WITH(mpi::sort_by_key(Exec(), world(), keys, short_values),
                      mentions("binnacle::mpi::sort_by_key: values has 2 elements"));
  REQUIRE_THROWS_AS(mpi::sort_by_key(binnacle::Workspace(Exec(), is_last_rank() ? 9 : 1 << 30),
                                     world(), keys, values),
                    binnacle::WorkspaceTooSmall);
  mpi::Balance<> shared;
  shared.share = is_last_rank() ? -1 : 1;
  REQUIRE_THROWS_WITH(mpi::sort_by_key(Exec(), world(), keys, values, {}, shared),
                      mentions("is -1"));
  const mpi::Balance weighted{
      to_device(std::vector<double>(input.size(), is_last_rank() ? NAN : 1))};
  REQUIRE_THROWS_WITH(mpi::sort_by_key(Exec(), world(), keys, values, {}, weighted),
                      mentions("not finite"));
  binnacle::SortOptions options;
  options.descending = is_last_rank();
  if (world().size() > 1)
    REQUIRE_THROWS_WITH(mpi::sort_by_key(Exec(), world(), keys, values, options),
                        mentions("the ranks differ"));

  // The last rank gets everything, so it allocates at every step.
  shared.share = is_last_rank() ? 1 : 0;
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    REQUIRE_HOLDS(keys, input);
    const ToolLog log(is_last_rank() ? failures : -1);
    try {
      mpi::sort_by_key(Exec(), MPI_COMM_WORLD, keys, values, {}, shared);
      failed = false;
    } catch (const std::runtime_error& error) {
      REQUIRE_THAT(error.what(), mentions("out of memory"));
    }
  }
  REQUIRE(failures >= 3);
  REQUIRE(keys.size() == (is_last_rank() ? many : 0));
}

TEST_CASE("a host merges up to 64 runs of any lengths on any number of threads") {
  if constexpr (!on_gpu) {
    Fixture<Usual> f;
    using Buffers =
        detail::Buffers<detail::Span<std::uint64_t>, detail::WordSpan<std::uint32_t, 1>>;
    for (const int runs : {7, 64, 65}) {
      for (std::vector<Key> input : hard_inputs(f.random, many)) {
        std::vector<Size> offsets = random_below<Size>(f.random, runs - 1, many);
        offsets.insert(offsets.end(), {0, many});
        std::sort(offsets.begin(), offsets.end());
        for (int run = 0; run < runs; ++run)
          std::sort(input.begin() + offsets[run], input.begin() + offsets[run + 1]);
        detail::Call<Exec> call("merge", f.workspace);
        const auto received = call.carve([&](detail::Arena& arena) {
          return detail::ReceivedRuns<Usual, Buffers>(call.exec(), arena, offsets,
                                                      detail::order_of<Key>(call, {}));
        });
        upload(received.keys(), input.data(), many * sizeof(Key));
        const auto keys = poisoned<std::uint64_t>(many);
        const auto positions = poisoned<int>(many);
        received.merge(call, detail::span_of(keys), detail::words_of(positions), true);
        REQUIRE_HOLDS(positions, sorted_order(input));
      }
    }
  }
}

TEST_CASE("mpi::sort_by_key sends more than 2^31 bytes to one rank", "[.][large]") {
  if (!large_tests_run("16 GB")) return;
  const Size n = (Size{1} << 28) + 1000;
  const Size given = world().rank() == 0 ? n : 0;
  auto keys = to_device(tabulate(given, [&](Size i) { return n - 1 - i; }));
  auto values = to_device(iota(given));
  mpi::Balance balance;
  balance.share = is_last_rank() ? 1 : 0;
  mpi::sort_by_key(Exec(), world(), keys, values, {}, balance);
  const Size size = is_last_rank() ? n : 0;
  REQUIRE_HOLDS(keys, iota<Key>(size));
  REQUIRE_HOLDS(values, tabulate(size, [&](Size i) { return static_cast<int>(n - 1 - i); }));
}
