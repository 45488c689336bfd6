// The two kernels of a neighbor list. One counts each row, and the other writes the rows.
//
// A thread takes one particle, in the order of their places, so nearby threads read the same cells.
// While it counts, it notes the sets of places that it found. The row is then written from those
// notes. A second search is needed only if there were more sets than there is room for.
#pragma once

#include "binnacle/search/detail/cells.hpp"
#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

template <int D, class Index>
struct RowSearch {
  /// This is enough for nearly every row of up to about a hundred neighbors.
  static constexpr int most_notes = D == 3 ? 16 : 8;
  /// The notes of this many consecutive places interleave, so that a GPU writes them together.
  static constexpr int abreast = 32;

  Cells<D, Index> cells;
  double radius;
  bool half;
  Count rows;
  PlaceSet<Index>* notes;
  /// For each place, how many notes it has, or 0 if they would not fit.
  std::uint8_t* note_counts;
  int notes_per_place;

  static Count notes_for(Count n, int per_place) {
    return ceil_div<Count>(n, abreast) * abreast * per_place;
  }
  /// The first note of a place. The others follow, `abreast` apart.
  BINNACLE_HOT PlaceSet<Index>* notes_of(Index place) const {
    const Index within = place & (abreast - 1);
    return known_global(notes) + Count{place - within} * notes_per_place + within;
  }
  BINNACLE_HOT int num_notes(Index place) const {
    return notes_per_place > 0 ? known_global(note_counts)[place] : 0;
  }

  BINNACLE_HOT bool is_within(const Point<D>& point, Index other, Image image) const {
    Point<D> d;
    return cells.separation(point, other, image, d) <= rounded_product(radius, radius);
  }

  /// Calls `body(places)` for sets that make up the row of this particle. A set may be empty.
  template <class Body>
  BINNACLE_HOT void for_sets(Index place, Index row, const Body& body) const {
    const Point<D> point = cells.point_at(place);
    if (!is_finite_point<D>(point)) return;
    cells.sift(
        point, radius, [&](PlaceSet<Index> found, Image image, bool sure) BINNACLE_HOT_LAMBDA {
          found.remove(place);
          if (half)
            found.keep_if([&](Index other) { return known_global(cells.rows)[other] > row; });
          // The point is read again, which spares a GPU the registers to hold it.
          if (!sure)
            found.keep_if(
                [&](Index other) { return is_within(cells.point_at(place), other, image); });
          body(found);
        });
  }
};

/// Rows may differ greatly in length, so the teams are small, and those of a CPU take their work as
/// they become free.
template <class Tuning, class Stream = typename Tuning::Stream>
using RowTeam = std::conditional_t<Tuning::for_host, Shape<OneLane, 1, 128>,
                                   Shape<typename Stream::Warp, min(Stream::threads, 128), 1, 8>>;

/// Calls `body(place, row)` for each of this thread's particles that gets a row.
template <class Shape, class Team, int D, class Index, class Body>
BINNACLE_HOT void for_own_rows(const Team& team, const RowSearch<D, Index>& search,
                               const Body& body) {
  const Count begin = Count{team.league_rank()} * Shape::tile;
  const auto count = static_cast<int>(min<Count>(Shape::tile, search.cells.size - begin));
  for_striped<Shape>(team.team_rank(), count, [&](int /*item*/, int at) BINNACLE_HOT_LAMBDA {
    const Index row = search.cells.rows[begin + at];
    if (row < search.rows) body(static_cast<Index>(begin + at), row);
  });
}

template <class Tuning, int D, class Index>
struct CountRows {
  using Shape = RowTeam<Tuning>;
  using Scratch = NoScratch;
  RowSearch<D, Index> search;
  Index* counts;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    // A local copy, which no store can be suspected of changing.
    const RowSearch<D, Index> own = search;
    for_own_rows<Shape>(team, own, [&](Index place, Index row) BINNACLE_HOT_LAMBDA {
      PlaceSet<Index>* const notes = own.notes_of(place);
      Index count = 0;
      Index sets = 0;
      own.for_sets(place, row, [&](const PlaceSet<Index>& found) {
        if (found.mask == 0) return;
        if (sets < own.notes_per_place) notes[sets * own.abreast] = found;
        ++sets;
        count += count_ones(found.mask);
      });
      if (own.notes_per_place > 0)
        own.note_counts[place] = static_cast<std::uint8_t>(sets > own.notes_per_place ? 0 : sets);
      counts[row] = count;
    });
  }
};

/// A GPU is very slow at writing single words far apart. So there a thread writes only a short row
/// by itself, and the lanes of a warp write each of the others together.
template <class Tuning, int D, class Index, class Entry>
struct WriteRows {
  using Shape = RowTeam<Tuning>;
  using Scratch = NoScratch;
  using Warp = typename Shape::Warp;
  static constexpr int longest_alone = 16;
  RowSearch<D, Index> search;
  const Count* offsets;
  Entry* indices;

  struct Row {
    Index place;
    Index length;
    Count begin;
  };

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    const WriteRows own = *this;
    Row left{};
    int notes = 0;
    for_own_rows<Shape>(team, own.search, [&](Index place, Index number) BINNACLE_HOT_LAMBDA {
      const Count begin = own.offsets[number];
      const Row row{place, static_cast<Index>(own.offsets[number + 1] - begin), begin};
      if (row.length == 0) return;
      notes = own.search.num_notes(place);
      if (notes > 0 && (Warp::lanes == 1 || row.length <= longest_alone)) {
        own.copy_alone(row);
      } else if constexpr (Warp::lanes == 1) {
        Entry* next = own.indices + begin;
        own.search.for_sets(place, number,
                            [&](const PlaceSet<Index>& found) { own.append(found, next); });
      } else {
        left = row;
      }
    });
    if constexpr (Warp::lanes > 1) {
      const Warp warp(team);
      const int lane = team.team_rank() % Warp::lanes;
      const auto noted = warp.ballot(left.length > 0 && notes > 0);
      for (auto owners = noted; owners != 0; owners &= owners - 1) {
        const int owner = lowest_bit(owners);
        copy_together(warp, lane, shuffle(warp, left, owner), shuffle(warp, notes, owner));
      }
      for (auto owners = warp.ballot(left.length > 0) & ~noted; owners != 0; owners &= owners - 1)
        search_together(warp, lane, shuffle(warp, left, lowest_bit(owners)));
    }
  }

 private:
  BINNACLE_HOT Entry entry_for(Index place) const {
    return static_cast<Entry>(known_global(search.cells.rows)[place]);
  }

  BINNACLE_HOT void append(PlaceSet<Index> set, Entry*& next) const {
    set.for_each([&](Index place) { *next++ = entry_for(place); });
  }

  BINNACLE_HOT void copy_alone(const Row& row) const {
    Entry* next = known_global(indices) + row.begin;
    const Entry* const end = next + row.length;
    for (const auto* note = search.notes_of(row.place); next != end; note += search.abreast)
      append(*note, next);
  }

  /// Each lane reads one note. The warp then takes them in turn, with a lane for each place.
  BINNACLE_INLINE void copy_together(const Warp& warp, int lane, const Row& row, int notes) const {
    Entry* const to = known_global(indices) + row.begin;
    int written = 0;
    for (int note = lane; written < row.length; note += Warp::lanes) {
      PlaceSet<Index> held{};
      if (note < notes) held = search.notes_of(row.place)[note * search.abreast];
      for (int holder = 0; holder < Warp::lanes && written < row.length; ++holder) {
        const PlaceSet<Index> set = shuffle(warp, held, holder);
        BINNACLE_UNROLL
        for (int first = 0; first < 32; first += Warp::lanes) {
          const int bit = first + lane;
          if (bit < 32 && (set.mask >> bit & 1) != 0)
            to[written + count_ones(set.mask & ((1U << bit) - 1))] = entry_for(set.first + bit);
        }
        written += count_ones(set.mask);
      }
    }
  }

  /// The lanes go through the same runs, and each tests one particle exactly.
  BINNACLE_INLINE void search_together(const Warp& warp, int lane, const Row& row) const {
    const Point<D> point = search.cells.point_at(row.place);
    const Index* const rows = known_global(search.cells.rows);
    const Index least = search.half ? rows[row.place] : 0;
    const auto lanes_below = low_bits<typename Warp::Mask>(lane);
    Entry* to = known_global(indices) + row.begin;
    search.cells.for_runs(point, search.radius, [&](Index begin, Index end, Image image) {
      for (Index left = end - begin; left > 0; left -= Warp::lanes) {
        const Index other = end - left + min<Index>(lane, left - 1);
        const Index number = rows[other];
        const bool found = search.is_within(point, other, image) && lane < left &&
                           other != row.place && number >= least;
        const auto finders = warp.ballot(found);
        if (found) to[count_ones(finders & lanes_below)] = static_cast<Entry>(number);
        to += count_ones(finders);
      }
    });
  }
};

}  // namespace binnacle::detail
