// permute in place on a container that is no View: 13 words per particle, in blocks of 16 rows.
#include "binnacle/group/permute.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

struct Blocks {
  static constexpr int rows = 16;
  static constexpr int words = 13;
  Array<double> memory;

  static Size size_for(Size n) { return (n + rows - 1) / rows * rows * words; }
  KOKKOS_FUNCTION double& operator()(std::size_t row, int word) const {
    return memory((row / rows * words + word) * rows + row % rows);
  }
};

/// The member of a particle that begins at word `first`.
struct Member {
  Blocks blocks;
  int first;
  KOKKOS_FUNCTION double& operator()(Size i, int c = 0) const { return blocks(i, first + c); }
};

struct GatherBlocks {
  Array<std::uint32_t> order;
  Blocks from;
  Blocks to;
  KOKKOS_FUNCTION void operator()(int i) const {
    const std::size_t source = order(i);
    double row[Blocks::words];
    for (int word = 0; word < Blocks::words; ++word) row[word] = from(source, word);
    for (int word = 0; word < Blocks::words; ++word) to(i, word) = row[word];
  }
};

struct CopyWords {
  Array<double> from;
  Array<double> to;
  KOKKOS_FUNCTION void operator()(int i) const { to(i) = from(i); }
};

template <class Space>
Row adapted_race(Size n, Drift drift) {
  const auto grid = cube_for(n, 32);
  BinsByHand<Space> hand(n, grid.num_cells());
  hand.count(CellOfRow{particles_for(n, grid, drift).x, grid});
  const auto start = tabulate<double>(Blocks::size_for(n), RandomReal{});
  const Blocks own{tabulate<double>(Blocks::size_for(n), start)};
  const Blocks spare{tabulate<double>(Blocks::size_for(n), start)};
  const auto copy_from = [&](const Array<double>& from) {
    Kokkos::parallel_for("bench::copy", Rows<Space>(0, from.size()), CopyWords{from, own.memory});
  };
  const auto restore = [&] { copy_from(start); };
  const double peer_ms = time_ms(
      [&] {
        Kokkos::parallel_for("bench::gather", Rows<Space>(0, n),
                             GatherBlocks{hand.order(), own, spare});
        copy_from(spare.memory);
      },
      restore);

  binnacle::Workspace<Space> workspace;
  const auto vector = [&](int first) { return binnacle::field(n, 3, Member{own, first}); };
  const auto scalar = [&](int word) { return binnacle::field(n, Member{own, word}); };
  const double ms = time_ms(
      [&] {
        binnacle::permute(workspace, hand.order(), vector(0), vector(3), vector(6), scalar(9),
                          scalar(10), scalar(11), scalar(12));
      },
      restore);
  require_same(own.memory, spare.memory);
  return {n, ms, {"a fused gather, copied back", peer_ms}, name_of(drift)};
}

template <class Space>
std::vector<Row> adapted_races(Size most) {
  std::vector<Row> rows;
  for (const Size n : two_sizes(most, 100)) {
    for (const Drift drift : {small_drift, Drift()}) rows.push_back(adapted_race<Space>(n, drift));
  }
  return rows;
}

}  // namespace

void add_adapted_cases(std::vector<Case>& cases) {
  cases.push_back({"permute.adapted", 10'000'000, adapted_races<Exec>});
#ifdef BINNACLE_BENCH_HOST
  cases.push_back({"host.adapted", 10'000'000, [](Size n) {
                     return on_one_thread_and_all(
                         [&](auto space) { return adapted_races<decltype(space)>(n); });
                   }});
#endif
}

}  // namespace bench
