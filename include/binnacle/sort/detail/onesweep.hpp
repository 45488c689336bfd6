// Radix sort with one histogram up front and one kernel a pass. A tile learns where its digits go
// by looking back at the tiles before it. Tiles are numbered by an atomic ticket, so every tile
// that a team waits for has a team that is running.
#pragma once

#include "binnacle/sort/detail/count_digits.hpp"

namespace binnacle::detail {

/// A tile's word for one digit: a tag above a 56-bit count. The tag names the pass, so the words
/// are cleared once a sort, and says if the count is the tile's own or includes all before it.
struct LookBackWord {
  static constexpr int tag_shift = 56;
  static constexpr std::uint64_t count_mask = (std::uint64_t{1} << tag_shift) - 1;
  std::uint64_t own_tag;

  BINNACLE_INLINE explicit LookBackWord(int hop) : own_tag(std::uint64_t(2 * hop + 2) << tag_shift) {}
  BINNACLE_INLINE std::uint64_t own(Count count) const { return own_tag | count; }
  BINNACLE_INLINE std::uint64_t inclusive(Count count) const { return own(count) + count_mask + 1; }
  BINNACLE_INLINE bool is_ready(std::uint64_t word) const { return word >= own_tag; }
  BINNACLE_INLINE static bool is_inclusive(std::uint64_t word) { return (word >> tag_shift & 1) != 0; }
};

/// The words that start at zero: the seen bits, a ticket a place, and the digit counts.
struct OnesweepState {
  std::uint64_t* words;
  int places;

  static Count size(int places, int width) { return 2 + places + (Count{places} << width); }
  SeenBits* seen() const { return reinterpret_cast<SeenBits*>(words); }
  std::uint64_t* tickets() const { return words + 2; }
  std::uint64_t* counts() const { return tickets() + places; }
};

template <class Tuning, class AnyBuffers>
struct OnesweepPass {
  using Shape = typename Tuning::template Pass<AnyBuffers::bytes>;
  using Scatter = TileScatter<Tuning, Shape, typename AnyBuffers::AnyMove,
                              WindowDigits<typename AnyBuffers::Key>>;
  struct Scratch {
    typename Scatter::Scratch scatter;
    std::uint64_t active;
    Count tile;
  };

  RadixPlan<AnyBuffers> plan;
  Count n;
  int place;
  std::uint64_t* ticket;
  const std::uint64_t* counts;
  /// A row of words a tile.
  std::uint64_t* status;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    if (thread == 0) scratch.tile = Kokkos::atomic_fetch_add(ticket, std::uint64_t{1});
    if (thread == Shape::threads - 1) scratch.active = plan.active_places();
    barrier<Shape>(team);
    const Count tile = scratch.tile;
    const std::uint64_t active = scratch.active;
    if ((active >> place & 1) != 0) {
      const int fan = 1 << plan.width;
      const LookBackWord word(plan.hop_of(active, place));
      std::uint64_t* const row = status + tile * fan;
      Count* const bases = scratch.scatter.bases;

      const auto counted = [&](int digit, int count, int prefix) {
        if (digit >= fan) return;
        if (tile > 0) polled_store(row + digit, word.own(count));
        bases[digit] = Count{count} << 32 | prefix;
      };
      const auto settle = [&] {
        for (int digit = thread; digit < fan; digit += Shape::threads) {
          const Count before = tile > 0 ? look_back(word, tile, digit) : start_of(digit);
          polled_store(row + digit, word.inclusive(before + (bases[digit] >> 32)));
          bases[digit] = before - (bases[digit] & 0xffffffff);
        }
      };
      const Count begin = tile * Shape::tile;
      Scatter::run(team, scratch.scatter, plan.move_at(active, place), begin,
                   static_cast<int>(min<Count>(Shape::tile, n - begin)), plan.digits_at(place),
                   counted, settle);
    }
    // A host team takes one tile after another, and must be done with the scratch of the last.
    if constexpr (runs_on_host<typename Team::execution_space>) barrier<Shape>(team);
  }

 private:
  BINNACLE_INLINE Count start_of(int digit) const {
    std::uint64_t start = 0;
    for (int lower = 0; lower < digit; ++lower) start += counts[lower];
    return static_cast<Count>(start);
  }

  // Reads several tiles at once, since at full speed many are between their two words.
  BINNACLE_INLINE Count look_back(const LookBackWord& word, Count tile, int digit) const {
    constexpr int window = Tuning::look_back_window;
    std::uint64_t sum = 0;
    for (int earlier = static_cast<int>(tile) - 1;; earlier -= window) {
      const auto address = [&](int i) {
        return status + (Count{max(earlier - i, 0)} << plan.width) + digit;
      };
      std::uint64_t found[window];
      BINNACLE_UNROLL
      for (int i = 0; i < window; ++i) found[i] = polled_load(address(i));
      BINNACLE_UNROLL
      for (int i = 0; i < window; ++i) {
        while (!word.is_ready(found[i])) {
          pause();
          found[i] = polled_load(address(i));
        }
        sum += found[i];
        if (word.is_inclusive(found[i])) return static_cast<Count>(sum & word.count_mask);
      }
    }
  }
};

template <class Source, class KeySpan>
struct FirstRead {
  Source source;
  KeySpan keys;
  template <class Shape, class Key>
  BINNACLE_INLINE void tile(Count begin, int count, int thread, Key (&held)[Shape::items]) const {
    first_read_tile<Shape>(source, keys, begin, count, thread, held);
  }
};

/// Zeroes pairs of words: with one a thread, a GPU clears at half its speed.
struct ClearPairs {
  struct alignas(16) Pair {
    std::uint64_t words[2];
  };
  std::uint64_t* words;
  BINNACLE_INLINE void operator()(Count i) const { reinterpret_cast<Pair*>(words)[i] = Pair{}; }
};

template <class Tuning, class AnyBuffers>
class Onesweep {
  using Pass = OnesweepPass<Tuning, AnyBuffers>;
  using Key = typename AnyBuffers::Key;
  static constexpr int most_places = ceil_div(bits_of<Key>, Tuning::digit_bits);

 public:
  Onesweep() = default;
  Onesweep(Arena& arena, Count n)
      : n_(n),
        tiles_(ceil_div<Count>(n, Pass::Shape::tile)),
        words_(arena.take<std::uint64_t>(state_size() + (tiles_ << Tuning::digit_bits))) {}

  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const KeyOrder<Key>& order,
           const Source& source) const {
    const OnesweepState state{words_, most_places};
    const RadixPlan<AnyBuffers> plan(buffers, order, Tuning::digit_bits, state.seen());
    using Read = FirstRead<Source, typename AnyBuffers::KeySpan>;
    call.for_each("clear", (state_size() + (tiles_ << plan.width)) / 2, ClearPairs{words_});
    call.teams("histogram", stream_teams<Tuning>(call.exec(), n_),
               CountDigits<Tuning, Key, Read>{{source, buffers.keys.at(buffers.keys.start)},
                                              n_, order, plan.places, plan.width, state.counts(), state.seen()});
    for (int place = 0; place < plan.places; ++place) {
      call.teams("onesweep", tiles_,
                 Pass{plan, n_, place, state.tickets() + place,
                      state.counts() + (place << plan.width), words_ + state_size()});
    }
    copy_back<Tuning>(call, plan, n_);
  }

 private:
  // Rounded up, so that each row of status words starts a cache line.
  static Count state_size() {
    return ceil_div<Count>(OnesweepState::size(most_places, Tuning::digit_bits), 32) * 32;
  }

  Count n_ = 0;
  Count tiles_ = 0;
  std::uint64_t* words_ = nullptr;
};

}  // namespace binnacle::detail
