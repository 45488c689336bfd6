// A stable selection of some of the indices [0, n). One launch counts the chosen indices of each
// team. In a second, each team adds up the counts of the earlier ones, and writes its part.
//
// A `Select` has two members. `chosen(i)` says whether index i is chosen. `write(rank, i)` is
// called for each chosen index, with the number of chosen ones before it. Only the last launch
// needs that.
#pragma once

#include "binnacle/core/span.hpp"
#include "binnacle/team/detail/tuning.hpp"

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
  if (size < 8) {
    unsigned bits = 0;
    BINNACLE_NO_UNROLL
    for (int i = 0; i < size; ++i) bits |= unsigned{list.choices(first + i)} << i;
    return bits;
  }
  struct alignas(8) Eight {
    std::uint8_t bytes[8];
  };
  const Eight eight = *reinterpret_cast<const Eight*>(&list.choices(first));
  std::uint64_t word = 0;
  BINNACLE_UNROLL
  for (int i = 0; i < 8; ++i) word |= std::uint64_t{eight.bytes[i]} << 8 * i;
  return static_cast<unsigned>(word * 0x0102040810204080 >> 56);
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

/// Collective. The sum of the counts of the first `teams` teams.
template <class Shape, class Team>
BINNACLE_INLINE Count add_up_counts(const Team& team,
                                    typename TeamScan<Shape, Count>::Scratch& scratch,
                                    Span<const Count> counts, Count teams) {
  Count own = 0;
  for (Count i = team.team_rank(); i < teams; i += Shape::threads) own += counts(i);
  return TeamScan<Shape, Count>::run(team, scratch, own).total;
}

template <class Tuning, class Select>
struct CountChosen {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, int>::Scratch;
  Select select;
  Count n;
  /// One entry per team.
  Count* counts;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    int own = 0;
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int size) {
      own += count_chosen<Shape>(select, thread, begin, size);
    });
    const int total = TeamScan<Shape, int>::run(team, scratch, own).total;
    if (thread == 0) counts[team.league_rank()] = total;
    barrier<Shape>(team);
  }
};

/// One team finds the number of chosen indices, for a caller that needs it before they are written.
template <class Tuning>
struct TotalOfChosen {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, Count>::Scratch;
  const Count* counts;
  Count teams;
  Count* total;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Count sum = add_up_counts<Shape>(team, scratch, {counts}, teams);
    if (team.team_rank() == 0) *total = sum;
  }
};

/// A short job that the teams of WriteChosen share, which spares it a launch of its own.
struct NoSideJob {
  template <class Team>
  BINNACLE_INLINE void operator()(const Team& /*team*/) const {}
};

template <class Tuning, class Select, class SideJob>
struct WriteChosen {
  using Shape = typename Tuning::Stream;
  struct Scratch {
    typename TeamScan<Shape, Count>::Scratch earlier;
    typename TeamScan<Shape, int>::Scratch tile;
  };
  Select select;
  Count n;
  const Count* counts;
  Count* total;
  SideJob side_job;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    side_job(team);
    Count rank = add_up_counts<Shape>(team, scratch.earlier, {counts}, team.league_rank());
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int size) {
      rank += rank_chosen<Shape>(team, scratch.tile, select, begin, size,
                                 [&](int k, int at) { select.write(rank + k, begin + at); });
      barrier<Shape>(team);
    });
    if (team.team_rank() == 0 && team.league_rank() == team.league_size() - 1) *total = rank;
    barrier<Shape>(team);
  }
};

template <class Tuning>
class Compaction {
 public:
  template <class Exec>
  Compaction(const Exec& exec, Arena& arena, Count n)
      : n_(n),
        teams_(teams_for(exec, n)),
        counts_(arena.take<Count>(teams_)),
        total_(arena.take<Count>(1)) {}

  /// A compaction of `n` indices that shares this one's memory. `n` must not exceed this one's.
  template <class Exec>
  Compaction of_size(const Exec& exec, Count n) const {
    Compaction smaller = *this;
    smaller.n_ = n;
    smaller.teams_ = teams_for(exec, n);
    return smaller;
  }

  template <class Exec, class Select>
  void start_count(const Call<Exec>& call, const Select& select) const {
    call.teams("count", teams_, CountChosen<Tuning, Select>{select, n_, counts_});
  }

  /// The number of chosen indices. Fences.
  template <class Exec, class Select>
  Count count(const Call<Exec>& call, const Select& select) const {
    start_count(call, select);
    call.teams("total", 1, TotalOfChosen<Tuning>{counts_, teams_, total_});
    return call.fetch(total_);
  }

  /// `select` must choose the indices that were counted. Returns where, on the device, their number
  /// will be. That is `total`, unless it is null.
  template <class Exec, class Select, class SideJob = NoSideJob>
  const Count* write(const Call<Exec>& call, const Select& select, Count* total = nullptr,
                     const SideJob& side_job = {}) const {
    if (total == nullptr) total = total_;
    call.teams("compact", teams_,
               WriteChosen<Tuning, Select, SideJob>{select, n_, counts_, total, side_job});
    return total;
  }

 private:
  // Even with no indices, one team has to store the total.
  template <class Exec>
  static Count teams_for(const Exec& exec, Count n) {
    return max<Count>(1, stream_teams<Tuning>(exec, n));
  }

  Count n_;
  Count teams_;
  Count* counts_;
  Count* total_;
};

/// Lists the rows whose flag is set.
template <class Tuning>
class Selection {
 public:
  template <class Exec>
  Selection(const Exec& exec, Arena& arena, Count n)
      : choices_{arena.take<std::uint8_t>(n)}, compaction_(exec, arena, n) {}

  /// The result and the last two arguments are those of Compaction::write().
  template <class Exec, class Keep, class Indices, class SideJob = NoSideJob>
  const Count* list(const Call<Exec>& call, const Keep& keep, const Indices& indices,
                    Count* total = nullptr, const SideJob& side_job = {}) const {
    compaction_.start_count(call, StoreChoices<Keep>{keep, choices_});
    return compaction_.write(call, ListChoices<Indices>{choices_, indices}, total, side_job);
  }

 private:
  Span<std::uint8_t> choices_;
  Compaction<Tuning> compaction_;
};

}  // namespace binnacle::detail
