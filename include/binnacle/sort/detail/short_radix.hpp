// A radix sort that takes two launches per pass and no other, for inputs so short that launches and
// the time of a single tile decide. It also sorts a number of elements that only the device knows.
//
// Each team has an even share of the elements. The first kernel counts the digits of each share
// into one row of a table. In the second, every team adds the table up for itself, which spares a
// scan, and then moves its share.
#pragma once

#include "binnacle/partition/detail/digit_starts.hpp"
#include "binnacle/sort/detail/radix_plan.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/histogram.hpp"

namespace binnacle::detail {

/// What the two kernels of a pass share.
template <class Tuning, class ShapeType, class AnyMoveType>
struct ShortPass {
  using Shape = ShapeType;
  using AnyMove = AnyMoveType;
  static constexpr int radix = 1 << PartitionTuning<Tuning>::digit_bits;
  static constexpr Count grain = grain_of<Tuning, Shape>();

  AnyMove move;
  WindowDigits<typename AnyMove::Key> digits;
  int fan;
  RowCount size;
  /// A row of `radix` counts for each team.
  unsigned* table;
  /// Unless it is null, a GPU stores here the place at which each digit's elements begin.
  unsigned* starts;

  /// The teams that work on n elements. The others of the league have nothing to do.
  BINNACLE_INLINE static int teams_for(Count n, Count league) {
    return static_cast<int>(min(ceil_div(n, grain), league));
  }
};

template <class Pass, class Source>
struct ShortCount {
  using Shape = typename Pass::Shape;
  using Histogram = TeamHistogram<Shape, Pass::radix>;
  using Scratch = typename Histogram::Scratch;
  Pass pass;
  Source source;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const Count n = pass.size();
    const int teams = Pass::teams_for(n, team.league_size());
    if (team.league_rank() >= teams) return;
    Histogram histogram(team, scratch);
    for_tiles_of_share<Shape>(
        LeaguePlace{team.league_rank(), teams}, n, [&](Count begin, int count) {
          typename Pass::AnyMove::Key keys[Shape::items] = {};
          first_read_tile<Shape>(source, pass.move.keys_from, begin, count, thread, keys);
          for_striped<Shape>(thread, count,
                             [&](int item, int) { histogram.add(pass.digits.window(keys[item])); });
        });
    histogram.finish(team);
    for (int digit = thread; digit < pass.fan; digit += Shape::threads) {
      pass.table[team.league_rank() * Pass::radix + digit] = histogram.count(digit);
    }
  }
};

template <class Tuning, class Pass>
struct ShortScatter {
  using AnyMove = typename Pass::AnyMove;
  using Shape = typename Pass::Shape;
  using Scatter = TileScatter<Tuning, Shape, AnyMove, WindowDigits<typename AnyMove::Key>>;
  template <bool ForHost, class Tiled = Scatter>
  struct Exchange {
    typename Tiled::Scratch tile;
  };
  template <class Tiled>
  struct Exchange<true, Tiled> {};
  struct Scratch {
    Exchange<Tuning::for_host> exchange;
    DigitStarts<Shape, Pass::radix> starts;
  };
  Pass pass;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Count n = pass.size();
    const int teams = Pass::teams_for(n, team.league_size());
    if (team.league_rank() >= teams) return;
    scratch.starts.clear(team);
    scratch.starts.add_rows(team.team_rank(), pass.fan, teams, team.league_rank(),
                            [&](int row) { return pass.table + row * Pass::radix; });
    scratch.starts.finish(team, 0);
    for_tiles_of_share<Shape>(
        LeaguePlace{team.league_rank(), teams}, n, [&](Count begin, int count) {
          if constexpr (Tuning::for_host) {
            for (Count i = begin; i < begin + count; ++i) {
              const auto key = pass.move.key(i);
              put(pass.move, i, scratch.starts.next[pass.digits.window(key)]++, key);
            }
          } else {
            scatter_tile(team, scratch, begin, count);
          }
        });
  }

 private:
  template <class Team>
  BINNACLE_INLINE void scatter_tile(const Team& team, Scratch& scratch, Count begin,
                                    int count) const {
    auto& tile = scratch.exchange.tile;
    const auto settle = [&] {
      for (int digit = team.team_rank(); digit < pass.fan; digit += Shape::threads) {
        if (begin == 0 && pass.starts != nullptr) pass.starts[digit] = scratch.starts.next[digit];
        tile.starts[digit] = scratch.starts.next[digit];
        scratch.starts.next[digit] += tile.bounds[digit + 1] - tile.bounds[digit];
      }
    };
    barrier<Shape>(team);
    Scatter::run(
        team, tile, pass.move, begin, count, pass.fan, pass.digits,
        [](int /*digit*/, int /*count*/) {}, settle);
  }
};

/// The two kernels of every pass, as steps. See team/detail/steps.hpp.
template <class Tuning, class Pass, class AnyBuffers, class Source>
struct ShortSteps {
  using Shape = typename Pass::Shape;
  using Counter = ShortCount<Pass, StoredKeys>;
  using Scatter = ShortScatter<Tuning, Pass>;
  union Scratch {
    typename Counter::Scratch count;
    typename Scatter::Scratch scatter;
  };
  RadixPlan<AnyBuffers> plan;
  Count n;
  unsigned* table;
  Source source;

  BINNACLE_INLINE int steps() const { return 2 * plan.places; }

  template <class Team>
  BINNACLE_INLINE void operator()(int step, const Team& team, Scratch& scratch) const {
    const int place = step / 2;
    const auto move = plan.buffers.move_of_pass(place, plan.places);
    const Pass pass{move, plan.digits_at(place), plan.fan_at(place), {n}, table, nullptr};
    if (step == 0) return ShortCount<Pass, Source>{pass, source}(team, scratch.count);
    if (step % 2 == 0) return Counter{pass, {}}(team, scratch.count);
    Scatter{pass}(team, scratch.scatter);
  }
};

/// The counters have 32 bits.
inline constexpr Count longest_short_sort = largest<std::uint32_t>;

template <class Tuning, class AnyBuffers>
class ShortRadixSort {
  template <class Shape>
  using PassOf = ShortPass<Tuning, Shape, typename AnyBuffers::AnyMove>;
  using Short = PassOf<typename SortTuning<Tuning>::template ShortPassShape<AnyBuffers::bytes>>;
  using Shortest = PassOf<typename SortTuning<Tuning>::ShortestPassShape>;
  using Order = KeyOrder<typename AnyBuffers::Key>;

 public:
  template <class Exec>
  ShortRadixSort(const Exec& exec, Arena& arena, Count most)
      : most_teams_(Tuning::for_host ? Tuning::wave(exec)
                                     : ceil_div<Count>(256 * Tuning::wave(exec),
                                                       max(Short::Shape::threads, 256))),
        table_(arena.take<unsigned>(Shortest::teams_for(most, most_teams_) * Short::radix)) {}

  /// Where keys must start, so that they end in the result.
  static Buffer start_for(const Order& order) {
    return ceil_div(order.bits(), PartitionTuning<Tuning>::digit_bits) % 2 == 0 ? Buffer::result
                                                                                : Buffer::spare;
  }

  /// The order has at least one bit, and the values start as an input.
  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const Order& order,
           const RowCount& size, const Source& source) const {
    const RadixPlan<AnyBuffers> plan(buffers, order, PartitionTuning<Tuning>::digit_bits, nullptr);
    const auto pass_at = [&](int place, const auto& keys) {
      pass(call, buffers.move_of_pass(place, plan.places), plan.digits_at(place),
           plan.fan_at(place), size, keys);
    };
    pass_at(0, source);
    for (int place = 1; place < plan.places; ++place) pass_at(place, StoredKeys{});
  }

  /// Makes the same sort as ShortSteps, and calls `body(league, steps)`, which is to launch it. The
  /// league has at least `wanted` teams, if the table has room for as many.
  template <class Source, class Body>
  void with_steps(const AnyBuffers& buffers, const Order& order, Count n, const Source& source,
                  Count wanted, const Body& body) const {
    const RadixPlan<AnyBuffers> plan(buffers, order, PartitionTuning<Tuning>::digit_bits, nullptr);
    const Count league = min(max(wanted, ceil_div(n, Shortest::grain)), most_teams_);
    if (takes_small_tiles(n)) {
      body(league, ShortSteps<Tuning, Shortest, AnyBuffers, Source>{plan, n, table_, source});
    } else {
      body(league, ShortSteps<Tuning, Short, AnyBuffers, Source>{plan, n, table_, source});
    }
  }

  /// One pass. ShortPass says what its arguments are.
  template <class Exec, class Source>
  void pass(const Call<Exec>& call, const typename AnyBuffers::AnyMove& move,
            const WindowDigits<typename AnyBuffers::Key>& digits, int fan, const RowCount& size,
            const Source& source, unsigned* starts = nullptr) const {
    const auto launch = [&](const auto& shared) {
      using Pass = std::decay_t<decltype(shared)>;
      const int teams = Pass::teams_for(size.most, most_teams_);
      call.teams("count", teams, ShortCount<Pass, Source>{shared, source});
      call.teams("scatter", teams, ShortScatter<Tuning, Pass>{shared});
    };
    if (takes_small_tiles(size.most)) {
      launch(Shortest{move, digits, fan, size, table_, starts});
    } else {
      launch(Short{move, digits, fan, size, table_, starts});
    }
  }

  bool takes_small_tiles(Count n) const { return n <= 2 * most_teams_ * Shortest::grain; }

 private:
  /// On a GPU, these teams have about half of the threads that the device holds.
  Count most_teams_;
  unsigned* table_;
};

}  // namespace binnacle::detail
