// A stable selection of some of the indices [0, n). One launch counts the chosen indices of each
// team, a scan adds the counts up, and another launch writes the result.
//
// A `Select` has two members. `chosen(i)` says whether index i is chosen. `write(rank, i)` is
// called for each chosen index, with the number of chosen ones before it. Only the last launch
// needs that.
#pragma once

#include "binnacle/core/span.hpp"
#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

/// Keeps each answer of `Choose` as a byte, so that it is asked only once.
template <class Choose>
struct StoreChoices {
  Choose choose;
  Span<std::uint8_t> choices;
  BINNACLE_INLINE bool chosen(Count i) const { return choose(i) != 0; }
};

template <class Select>
BINNACLE_INLINE void note_choice(const Select& /*select*/, Count /*i*/, bool /*chosen*/) {}
template <class Choose>
BINNACLE_INLINE void note_choice(const StoreChoices<Choose>& select, Count i, bool chosen) {
  select.choices(i) = std::uint8_t{chosen};
}

/// Lists the indices whose stored choice is set.
template <class Indices>
struct ListChoices {
  Span<std::uint8_t> choices;
  Indices indices;
  BINNACLE_INLINE bool chosen(Count i) const { return choices(i) != 0; }
  BINNACLE_INLINE void write(Count rank, Count i) const {
    indices(rank) = static_cast<typename Indices::value_type>(i);
  }
};

/// How many of a thread's indices of a tile are chosen. Choices are stored after all are made, so
/// that the stores do not hold the reads up.
template <class Shape, class Select>
BINNACLE_INLINE int count_chosen(const Select& select, int thread, Count begin, int size) {
  bool chosen[Shape::items] = {};
  int count = 0;
  const auto choose = [&](int item, int at) { chosen[item] = select.chosen(begin + at); };
  // A full tile goes without bounds checks, which lets its reads overlap.
  if (size == Shape::tile) {
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) choose(item, item * Shape::threads + thread);
  } else {
    for_striped<Shape>(thread, size, choose);
  }
  for_striped<Shape>(thread, size, [&](int item, int at) {
    note_choice(select, begin + at, chosen[item]);
    count += int{chosen[item]};
  });
  return count;
}

/// A mask of the chosen ones among the `Items` indices from `first` on. Only the first `size` of
/// them are asked.
template <int Items, class Select>
BINNACLE_INLINE unsigned chosen_bits(const Select& select, Count first, int size) {
  unsigned bits = 0;
  BINNACLE_UNROLL
  for (int i = 0; i < Items; ++i) {
    if (i < size) bits |= (select.chosen(first + i) ? 1U : 0U) << i;
  }
  return bits;
}

/// The same for eight stored choices, in one read. The multiplication gathers the low bit of each
/// byte in the top byte.
template <int Items, class Indices, class = std::enable_if_t<Items == 8>>
BINNACLE_INLINE unsigned chosen_bits(const ListChoices<Indices>& list, Count first, int size) {
  if (size <= 0) return 0;
  struct alignas(8) Eight {
    std::uint8_t bytes[8];
  };
  const Eight eight = *reinterpret_cast<const Eight*>(&list.choices(first));
  std::uint64_t word = 0;
  BINNACLE_UNROLL
  for (int i = 0; i < 8; ++i) word |= std::uint64_t{eight.bytes[i]} << 8 * i;
  word &= 0x0101010101010101;
  return static_cast<unsigned>(word * 0x0102040810204080 >> 56) & low_bits<unsigned>(min(size, 8));
}

/// Collective. Calls `body(k, position)` for the k-th chosen position of a tile, and returns how
/// many there are.
template <class Shape, class Team, class Select, class Body>
BINNACLE_INLINE int rank_chosen(const Team& team, typename TeamScan<Shape, int>::Scratch& scratch,
                                const Select& select, Count begin, int size, const Body& body) {
  const int first = team.team_rank() * Shape::items;
  unsigned chosen = chosen_bits<Shape::items>(select, begin + first, size - first);
  const auto scanned = TeamScan<Shape, int>::run(team, scratch, count_ones(chosen));
  for (int k = scanned.before; chosen != 0; chosen &= chosen - 1)
    body(k++, first + lowest_bit(chosen));
  return scanned.total;
}

/// The kernel that counts or, with `Write`, the one that writes.
template <class Tuning, class Select, bool Write>
struct Compact {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, int>::Scratch;
  Select select;
  Count n;
  /// One entry per team: its count, and after the scan the count of all earlier teams.
  Count* counts;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if constexpr (Write) {
      write(team, scratch);
    } else {
      count(team, scratch);
    }
  }

 private:
  template <class Team>
  BINNACLE_INLINE void count(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    int own = 0;
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int size) {
      own += count_chosen<Shape>(select, thread, begin, size);
    });
    const int total = TeamScan<Shape, int>::run(team, scratch, own).total;
    if (thread == 0) counts[team.league_rank()] = total;
    barrier<Shape>(team);
  }

  template <class Team>
  BINNACLE_INLINE void write(const Team& team, Scratch& scratch) const {
    Count rank = counts[team.league_rank()];
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int size) {
      rank += rank_chosen<Shape>(team, scratch, select, begin, size,
                                 [&](int k, int at) { select.write(rank + k, begin + at); });
      barrier<Shape>(team);
    });
  }
};

template <class Tuning>
class Compaction {
 public:
  template <class Exec>
  Compaction(const Exec& exec, Arena& arena, Count n)
      : n_(n), teams_(stream_teams<Tuning>(exec, n)), counts_(arena.take<Count>(teams_ + 1)) {}

  /// A compaction of `n` indices that shares this one's memory. `n` must not exceed this one's.
  template <class Exec>
  Compaction of_size(const Exec& exec, Count n) const {
    Compaction smaller = *this;
    smaller.n_ = n;
    smaller.teams_ = stream_teams<Tuning>(exec, n);
    return smaller;
  }

  /// Returns where, on the device, the number of chosen indices will be.
  template <class Exec, class Select>
  const Count* start_count(const Call<Exec>& call, const Select& select) const {
    call.teams("count", teams_, Compact<Tuning, Select, false>{select, n_, counts_});
    scan_in_place<Tuning>(call, counts_, teams_);
    return counts_ + teams_;
  }

  /// The number of chosen indices. Fences.
  template <class Exec, class Select>
  Count count(const Call<Exec>& call, const Select& select) const {
    return call.fetch(start_count(call, select));
  }

  /// `select` must choose the indices that were counted.
  template <class Exec, class Select>
  void write(const Call<Exec>& call, const Select& select) const {
    call.teams("compact", teams_, Compact<Tuning, Select, true>{select, n_, counts_});
  }

 private:
  Count n_;
  Count teams_;
  Count* counts_;
};

/// Lists the rows whose flag is set.
template <class Tuning>
class Selection {
 public:
  template <class Exec>
  Selection(const Exec& exec, Arena& arena, Count n)
      : choices_{arena.take<std::uint8_t>(ceil_div<Count>(n, 8) * 8)},
        compaction_(exec, arena, n) {}

  /// Returns where, on the device, their number will be.
  template <class Exec, class Keep>
  const Count* count(const Call<Exec>& call, const Keep& keep) const {
    return compaction_.start_count(call, StoreChoices<Keep>{keep, choices_});
  }

  template <class Exec, class Indices>
  void write(const Call<Exec>& call, const Indices& indices) const {
    compaction_.write(call, ListChoices<Indices>{choices_, indices});
  }

 private:
  Span<std::uint8_t> choices_;
  Compaction<Tuning> compaction_;
};

}  // namespace binnacle::detail
