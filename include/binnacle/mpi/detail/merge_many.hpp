// A host thread merges many sorted runs in one pass over memory.
//
// It works in pieces that fit its cache. To choose a piece, it looks a fixed stride ahead in every
// run, and takes the lowest key that it sees there. The piece is the front of every run, up to that
// key. Its parts are merged in pairs, as keys and positions alone. Each element is then written
// once.
#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/partition/detail/buffers.hpp"
#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

template <class AnyMove>
struct MergeMany {
  using Key = typename AnyMove::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using Shape = detail::Shape<OneLane, 1, 1>;
  /// With more runs, a piece would take too few elements from each.
  static constexpr int most_runs = 64;
  static constexpr int piece = 4096;
  struct Item {
    Bits bits;
    Count position;
  };
  struct Scratch {
    Count next[most_runs];
    Count end[most_runs];
    /// Where the runs of a piece begin.
    int starts[most_runs + 1];
  };

  AnyMove move;
  KeyOrder<Key> order;
  int runs;
  Count offsets[most_runs + 1];
  /// Room for two pieces per team.
  Item* items;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int index = team.league_rank();
    Count to = share_begin(offsets[runs], team.league_size(), index);
    const Count last = share_begin(offsets[runs], team.league_size(), index + 1);
    select(to, scratch.next);
    select(last, scratch.end);
    while (to < last) {
      Item* from = items + Count{2} * piece * index;
      Item* spare = from + piece;
      int parts = take_piece(scratch, from);
      const int size = scratch.starts[parts];
      for (; parts > 1; parts = ceil_div(parts, 2)) {
        merge_pairs(from, spare, scratch.starts, parts);
        Item* const merged = spare;
        spare = from;
        from = merged;
      }
      const AnyMove out = move;
      for (int i = 0; i < size; ++i) put(out, from[i].position, to + i, out.key(from[i].position));
      to += size;
    }
  }

 private:
  /// The first position in [begin, end) with a key from `bits` on or, if `past`, above it.
  BINNACLE_INLINE Count bound(Count begin, Count end, Bits bits, bool past) const {
    return first_where(begin, end, [&](Count i) {
      const Bits own = order(move.key(i));
      return past ? own > bits : own >= bits;
    });
  }

  /// Where each run stands once `merged` elements have been taken.
  BINNACLE_INLINE void select(Count merged, Count* positions) const {
    const auto below = [&](Bits bits) {
      Count count = 0;
      for (int run = 0; run < runs; ++run) {
        positions[run] = bound(offsets[run], offsets[run + 1], bits, false);
        count += positions[run] - offsets[run];
      }
      return count;
    };
    Bits key = 0;
    for (int bit = order.end_bit - 1; bit >= order.begin_bit; --bit) {
      if (below(key | Bits{1} << bit) <= merged) key |= Bits{1} << bit;
    }
    Count ties = merged - below(key);
    for (int run = 0; run < runs; ++run) {
      const Count taken =
          min(ties, bound(positions[run], offsets[run + 1], key, true) - positions[run]);
      positions[run] += taken;
      ties -= taken;
    }
  }

  /// Copies the next piece to `into`, and returns the number of runs that have a part in it.
  BINNACLE_INLINE int take_piece(Scratch& scratch, Item* into) const {
    const int stride = piece / runs;
    int lowest_run = runs;
    Bits pivot = largest<Bits>;
    for (int run = runs - 1; run >= 0; --run) {
      if (scratch.end[run] - scratch.next[run] <= stride) continue;
      const Bits ahead = order(move.key(scratch.next[run] + stride - 1));
      if (ahead > pivot) continue;
      pivot = ahead;
      lowest_run = run;
    }
    const KeyOrder<Key> bits_of_key = order;
    const auto keys = move.keys_from;
    int parts = 0;
    int size = 0;
    for (int run = 0; run < runs; ++run) {
      const Count begin = scratch.next[run];
      const Count end =
          bound(begin, min(begin + stride, scratch.end[run]), pivot, run <= lowest_run);
      if (begin == end) continue;
      scratch.starts[parts++] = size;
      for (Count i = begin; i < end; ++i) into[size++] = {bits_of_key(keys(i)), i};
      for (Count i = begin; i < end; i += 8) read_ahead(keys, i + stride);
      scratch.next[run] = end;
    }
    scratch.starts[parts] = size;
    return parts;
  }

  BINNACLE_INLINE static void merge_pairs(const Item* from, Item* to, int* starts, int parts) {
    for (int part = 0; part < parts; part += 2) {
      merge(from, starts[part], starts[part + 1], starts[min(part + 2, parts)], to);
      starts[part / 2] = starts[part];
    }
    starts[ceil_div(parts, 2)] = starts[parts];
  }

  // Merges from both ends at once, with no branch on the keys, so that two chains of reads overlap.
  // No run can be used up within as many steps as the shorter one has items, so those steps need no
  // bounds check.
  BINNACLE_INLINE static void merge(const Item* from, int begin, int middle, int end, Item* to) {
    const Item* a = from + begin;
    const Item* b = from + middle;
    const Item* a_end = b;
    const Item* b_end = from + end;
    Item* front = to + begin;
    Item* back = to + end;
    while (a < a_end && b < b_end) {
      for (auto steps = min(a_end - a, b_end - b); steps > 0; --steps) {
        const Count b_first = b->bits < a->bits;
        *front++ = a[(b - a) & -b_first];
        a += 1 - b_first;
        b += b_first;
        const Count a_last = b_end[-1].bits < a_end[-1].bits;
        *--back = b_end[((a_end - b_end) & -a_last) - 1];
        a_end -= a_last;
        b_end -= 1 - a_last;
      }
    }
    while (a < a_end) *front++ = *a++;
    while (b < b_end) *front++ = *b++;
  }
};

}  // namespace binnacle::detail
