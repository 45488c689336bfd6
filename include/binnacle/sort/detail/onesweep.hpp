// A radix sort that counts the digits of all places in one read, and then takes one kernel per
// pass.
//
// To move its tile, a team must know how many elements of the earlier tiles have each digit. It
// finds that by a look-back. Every tile publishes a word per digit, twice. First comes its own
// count. Later comes an inclusive count, which is where the next tile's elements with that digit
// go. A team adds up the words of the tiles before its own, back to the nearest inclusive one:
//
//   tile              0             1              2       3       4
//   word of a digit   inclusive 7   inclusive 12   own 3   own 6   starts at 6 + 3 + 12
//
// A team waits if a word is not there yet. It draws its tile's number from an atomic counter, the
// ticket. So every tile that it waits for has a team that is already running.
#pragma once

#include "binnacle/sort/detail/count_digits.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/detail/steps.hpp"

namespace binnacle::detail {

/// A tile's word for one digit: a tag of 2 bits above a count of 30 bits. The tag says whether the
/// count is the tile's own or inclusive. Passes alternate between two inclusive tags. So a word
/// that the pass before left reads as not ready, and the words are cleared only once per sort.
struct LookBackWord {
  static constexpr int count_bits = 30;
  static constexpr std::uint32_t count_mask = (1U << count_bits) - 1;
  static constexpr std::uint32_t own_tag = 1;
  std::uint32_t inclusive_tag;

  BINNACLE_INLINE explicit LookBackWord(int passes_before) : inclusive_tag(2 + passes_before % 2) {}
  BINNACLE_INLINE static std::uint32_t own(int count) { return own_tag << count_bits | count; }
  BINNACLE_INLINE std::uint32_t inclusive(std::uint32_t count) const {
    return inclusive_tag << count_bits | (count & count_mask);
  }
  BINNACLE_INLINE bool is_inclusive(std::uint32_t word) const {
    return word >> count_bits == inclusive_tag;
  }
  BINNACLE_INLINE bool is_ready(std::uint32_t word) const {
    return word >> count_bits == own_tag || is_inclusive(word);
  }
};

/// Wider words would slow every pass, so longer inputs take reduce-then-scan.
inline constexpr Count longest_onesweep = Count{1} << LookBackWord::count_bits;

/// The 64-bit words that must be zero when a sort starts:
///
///   | seen bits (2) | counters of steps (1) | a ticket per place | digit counts per place |
struct OnesweepState {
  std::uint64_t* words;
  int places;

  static Count size(int places, int width) { return 3 + places + (Count{places} << width); }
  SeenBits* seen() const { return reinterpret_cast<SeenBits*>(words); }
  StepCounters counters() const { return {reinterpret_cast<unsigned*>(words + 2)}; }
  BINNACLE_INLINE std::uint64_t* tickets() const { return words + 3; }
  BINNACLE_INLINE std::uint64_t* counts() const { return tickets() + places; }
};

template <class Tuning, class AnyBuffers>
struct OnesweepPass {
  using Shape = typename PartitionTuning<Tuning>::template PassShape<AnyBuffers::bytes>;
  using Scatter = TileScatter<Tuning, Shape, typename AnyBuffers::AnyMove,
                              WindowDigits<typename AnyBuffers::Key>>;
  struct Scratch {
    typename Scatter::Scratch scatter;
    /// Kept here and not in registers, which the keys need.
    Slot<typename AnyBuffers::AnyMove> move;
    /// The number of passes that ran before this one, or -1 if this one is skipped.
    int passes_before;
    int tile;
  };

  RadixPlan<AnyBuffers> plan;
  Count n;
  int place;
  std::uint64_t* ticket;
  const std::uint64_t* counts;
  /// A row of `1 << plan.width` LookBackWords per tile.
  std::uint32_t* look_back_words;

  /// The pass of another place, if this is the one of place 0.
  BINNACLE_INLINE OnesweepPass at(int other) const {
    return {plan, n, other, ticket + other, counts + (other << plan.width), look_back_words};
  }

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    move_tile(team, scratch);
  }

  /// Collective. Moves the next tile, and returns false if there is none.
  template <class Team>
  BINNACLE_INLINE bool move_tile(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    if (thread == 0)
      scratch.tile = static_cast<int>(Kokkos::atomic_fetch_add(ticket, std::uint64_t{1}));
    if (thread == Shape::threads - 1) {
      const std::uint64_t active = plan.active_places();
      scratch.passes_before = (active >> place & 1) != 0 ? plan.passes_before(active, place) : -1;
      scratch.move = plan.move_at(active, place);
    }
    barrier<Shape>(team);
    if (scratch.passes_before < 0 || Count{scratch.tile} * Shape::tile >= n) return false;
    const int fan = plan.fan_at(place);
    const auto own_word = [&](int digit) {
      return look_back_words + (Count{scratch.tile} << plan.width) + digit;
    };

    // Tile 0 publishes no own count, because a look-back must not go past it.
    const auto counted = [&](int digit, int count) {
      if (scratch.tile > 0) polled_device_store(own_word(digit), LookBackWord::own(count));
    };
    const auto settle = [&] {
      const LookBackWord word(scratch.passes_before);
      const int tile = scratch.tile;
      for (int digit = thread; digit < fan; digit += Shape::threads) {
        const std::uint32_t before = tile > 0 ? look_back(word, tile, digit) : start_of(digit);
        const std::uint16_t* const run = scratch.scatter.bounds + digit;
        polled_device_store(own_word(digit), word.inclusive(before + run[1] - run[0]));
        scratch.scatter.starts[digit] = before;
      }
    };
    const Count begin = Count{scratch.tile} * Shape::tile;
    Scatter::run(team, scratch.scatter, scratch.move.value, begin,
                 static_cast<int>(min<Count>(Shape::tile, n - begin)), fan, plan.digits_at(place),
                 counted, settle);
    return true;
  }

 private:
  // Where the first tile's elements with that digit go.
  BINNACLE_INLINE std::uint32_t start_of(int digit) const {
    std::uint64_t start = 0;
    for (int lower = 0; lower < digit; ++lower) start += counts[lower];
    return static_cast<std::uint32_t>(start);
  }

  // Where those of a later tile go. It reads the words of several tiles at once, since at full
  // speed many of them have published only their own count.
  BINNACLE_INLINE std::uint32_t look_back(const LookBackWord& word, int tile, int digit) const {
    constexpr int window = SortTuning<Tuning>::look_back_window;
    std::uint32_t sum = 0;
    for (int earlier = tile - 1;; earlier -= window) {
      const auto address = [&](int i) {
        return look_back_words + (Count{max(earlier - i, 0)} << plan.width) + digit;
      };
      std::uint32_t found[window];
      BINNACLE_UNROLL
      for (int i = 0; i < window; ++i) found[i] = polled_device_load(address(i));
      BINNACLE_UNROLL
      for (int i = 0; i < window; ++i) {
        while (!word.is_ready(found[i])) {
          pause();
          found[i] = polled_device_load(address(i));
        }
        sum += found[i];
        if (word.is_inclusive(found[i])) return sum & word.count_mask;
      }
    }
  }
};

/// All the passes and then the copy back, as steps. See team/detail/steps.hpp.
template <class Tuning, class AnyBuffers>
struct OnesweepSteps {
  using Pass = OnesweepPass<Tuning, AnyBuffers>;
  using Shape = typename Pass::Shape;
  using Scratch = typename Pass::Scratch;
  /// The pass of place 0.
  Pass first;

  template <class Team>
  BINNACLE_INLINE void operator()(int place, const Team& team, Scratch& scratch) const {
    if (place == first.plan.places) {
      using Copy = detail::Shape<typename Shape::Warp, Shape::threads, Tuning::Stream::items>;
      NoScratch none;
      return CopyBack<Copy, AnyBuffers>{first.plan, first.n, nullptr}(team, none);
    }
    const Pass pass = first.at(place);
    while (pass.move_tile(team, scratch)) barrier<Shape>(team);
  }
};

/// How CountDigits reads a sort's keys. It stores those that were pending.
template <class Source, class KeySpan>
struct FirstRead {
  Source source;
  KeySpan keys;
  template <class Shape, class Key>
  BINNACLE_INLINE void tile(Count begin, int count, int thread, Key (&held)[Shape::items]) const {
    first_read_tile<Shape>(source, keys, begin, count, thread, held);
  }
};

/// Zeroes two words per thread. With one per thread, a GPU clears at half its speed.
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
  static constexpr int most_places = ceil_div(bits_of<Key>, PartitionTuning<Tuning>::digit_bits);

 public:
  Onesweep() = default;
  Onesweep(Arena& arena, Count n)
      : n_(n),
        tiles_(ceil_div<Count>(n, Pass::Shape::tile)),
        words_(arena.take<std::uint64_t>(2 * pairs(PartitionTuning<Tuning>::digit_bits))) {}

  template <bool FewLaunches, class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const KeyOrder<Key>& order,
           const Source& source) const {
    const OnesweepState state{words_, most_places};
    const RadixPlan<AnyBuffers> plan(buffers, order, PartitionTuning<Tuning>::digit_bits,
                                     state.seen());
    using Read = FirstRead<Source, typename AnyBuffers::KeySpan>;
    call.for_each("clear", pairs(plan.width), ClearPairs{words_});
    call.teams("histogram", stream_teams<Tuning>(call.exec(), n_),
               CountDigits<Tuning, Key, Read>{{source, buffers.keys.at(buffers.keys.start)},
                                              n_,
                                              order,
                                              plan.places,
                                              plan.width,
                                              plan.spacing,
                                              state.counts(),
                                              state.seen()});
    auto* const look_back_words = reinterpret_cast<std::uint32_t*>(words_ + state_size());
    const Pass first{plan, n_, 0, state.tickets(), state.counts(), look_back_words};
    if constexpr (FewLaunches) {
      // A wave has four teams per multiprocessor.
      const Count league = ceil_div<Count>(Tuning::wave(call.exec()) * Pass::Shape::resident, 4);
      run_steps(call, "onesweep", min(tiles_, league), OnesweepSteps<Tuning, AnyBuffers>{first},
                plan.places + 1, state.counters());
    } else {
      for (int place = 0; place < plan.places; ++place)
        call.teams("onesweep", tiles_, first.at(place));
      copy_back<Tuning>(call, plan, n_);
    }
  }

 private:
  // Rounded up, so that each row of look-back words starts a cache line.
  static Count state_size() {
    return ceil_div<Count>(OnesweepState::size(most_places, PartitionTuning<Tuning>::digit_bits),
                           32) *
           32;
  }

  /// The 16-byte pairs that the state and the look-back words take.
  Count pairs(int width) const { return state_size() / 2 + ceil_div<Count>(tiles_ << width, 4); }

  Count n_ = 0;
  Count tiles_ = 0;
  std::uint64_t* words_ = nullptr;
};

}  // namespace binnacle::detail
