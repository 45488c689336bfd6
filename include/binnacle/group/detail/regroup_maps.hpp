// The two ways in which regroup finds its moves. Both give the same result.
//
// A row that lies in its bin's new range is a stayer, and any other row is a mover. The places of
// the movers are free. Both the free places and the bins' ranges ascend, so the k-th free place
// goes to the k-th mover in the stable order by bin.
#pragma once

#include "binnacle/group/detail/columns.hpp"
#include "binnacle/group/detail/dense_reducer.hpp"
#include "binnacle/group/detail/reproducible.hpp"
#include "binnacle/partition/detail/compact.hpp"
#include "binnacle/sort/detail/short_radix.hpp"
#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

/// For small bins, in which most rows move. It turns the permutation of bin() into that of regroup.
///
/// bin() lists each bin's rows in ascending order. So the movers from below the bin's range come
/// first, then the stayers, and then the movers from above. For a bin whose range is [4, 8):
///
///   place        4  5  6  7
///   bin()        1  4  6  9      rows 4 and 6 are stayers
///   regroup      4  1  6  9
///
/// A thread takes `run` places that are `lanes` apart.
template <class Tuning, class Index, class Offsets>
struct KeepStayers {
  static constexpr int lanes = Tuning::for_host ? 1 : 32;
  static constexpr int run = Tuning::for_host ? 1024 : 16;
  Count n;
  Count num_bins;
  Offsets offsets;
  Span<const Index> stable;
  Span<Index> sources;

  BINNACLE_INLINE Count threads() const { return ceil_div<Count>(n, Count{lanes} * run) * lanes; }

  BINNACLE_INLINE void operator()(Count i) const {
    // A GPU is quicker with 32 bits, in which the sum of two places must fit.
    using Row = std::conditional_t<std::is_same_v<typename Offsets::value_type, std::int32_t>,
                                   std::uint32_t, Count>;
    auto place = static_cast<Row>(i / lanes * lanes * run + i % lanes);
    // The range of the place's bin, the number of the bin after it, and where its stayers are
    // listed.
    Row begin = 0;
    Row end = 0;
    Count next = 0;
    Row first_stayer = 0;
    Row stayer = 0;
    Row end_stayer = 0;
    const auto listed_from = [&](const Row& row) {
      return [&](Row at) { return static_cast<Row>(stable(at)) >= row; };
    };
    for (int k = 0; k < run && place < n; ++k, place += lanes) {
      if (place >= end) {
        const auto later = [&](Count bin) { return static_cast<Row>(offsets(bin)) > place; };
        next = k == 0 ? first_where<Count>(1, num_bins + 1, later)
                      : first_near(next + 1, num_bins + 1, later);
        begin = static_cast<Row>(offsets(next - 1));
        end = next > num_bins ? static_cast<Row>(n) : static_cast<Row>(offsets(next));
        stayer = first_stayer = first_where(begin, end, listed_from(begin));
        end_stayer = first_near(first_stayer, end, listed_from(end));
      }
      // A CPU's next stayer is at most one further on.
      stayer = lanes == 1 ? first_near(stayer, end_stayer, listed_from(place))
                          : first_where(stayer, end_stayer, listed_from(place));
      // Unless a stayer has this place, it is the bin's free place number `mover - begin`.
      const Row mover = place - (stayer - first_stayer);
      const bool stays = stayer < end_stayer && static_cast<Row>(stable(stayer)) == place;
      sources(place) = stable(stays                  ? stayer
                              : mover < first_stayer ? mover
                                                     : mover + end_stayer - first_stayer);
    }
  }
};

/// The key of every row. Large bins are few, so their keys are often `narrow`, with 16 bits.
template <class Key>
struct RowKeys {
  using Narrow = UnsignedOfSize<min<std::size_t>(sizeof(Key), 2)>;
  Key* data;
  bool narrow;

  BINNACLE_INLINE Key operator()(Count i) const {
    return narrow ? Span<Narrow>{reinterpret_cast<Narrow*>(data)}(i) : Span<Key>{data}(i);
  }
  BINNACLE_INLINE void store(Count i, Key key) const {
    if (narrow) {
      Span<Narrow>{reinterpret_cast<Narrow*>(data)}(i) = static_cast<Narrow>(key);
    } else {
      Span<Key>{data}(i) = key;
    }
  }
};

/// Reads an id as a key, and stores that.
template <class Keys>
struct StoringKeys {
  Keys keys;
  RowKeys<typename Keys::value_type> stored;
  BINNACLE_INLINE typename Keys::value_type operator()(Count i) const {
    const auto key = keys(i);
    stored.store(i, key);
    return key;
  }
};

template <class Keys>
BINNACLE_INLINE void read_ahead(const Computed<StoringKeys<Keys>>& keys, Count i) {
  for (int k = 0; k < HostTuning::Stream::items; k += 2) read_ahead(keys.f.keys.ids, i + k);
}

/// Copies the offsets out of a temporary that the move will reuse. It is a side job of a Selection.
template <class Shape, class Offsets>
struct CopyOffsets {
  Span<const unsigned> starts;
  Count stray;
  Offsets offsets;
  Count num_bins;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team) const {
    for (Count bin = Count{team.league_rank()} * Shape::threads + team.team_rank(); bin <= num_bins;
         bin += Count{team.league_size()} * Shape::threads)
      offsets(bin) = static_cast<typename Offsets::value_type>(starts(min(bin, stray)));
  }
};

template <class Key>
struct IsMover {
  RowKeys<Key> keys;
  Span<unsigned> starts;
  BINNACLE_INLINE bool operator()(Count i) const {
    // A row before its bin's start wraps around to a large number, so one comparison serves.
    const unsigned* const start = &starts(keys(i));
    return static_cast<unsigned>(i) - start[0] >= start[1] - start[0];
  }
};

template <class Key, class Index>
struct KeyOfMover {
  RowKeys<Key> keys;
  Span<Index> movers;
  BINNACLE_INLINE Key operator()(Count k) const { return keys(movers(k)); }
};

/// For large bins, in which most rows stay: counts the bins, lists the movers, and sorts only
/// those.
template <class Tuning, class Key, class Index>
class MoverSort {
  using IndexSpan = WordSpan<Index, 1>;
  using AnyBuffers = Buffers<Span<Key>, IndexSpan>;
  using Sort = ShortRadixSort<Tuning, AnyBuffers>;

 public:
  /// The most bins for which this is the way to regroup n rows, or -1.
  static Count most_bins(Count n) {
    using Tuned = GroupTuning<Tuning>;
    return n < Tuned::least_sifted ? -1 : min(n, longest_short_sort) / Tuned::least_large_bin;
  }

  template <class Exec>
  MoverSort(const Exec& exec, Arena& arena, Count n, Count stray)
      : n_(n),
        stray_(stray),
        keys_{arena.take<Key>(n), stray <= GroupTuning<Tuning>::most_narrow_bins},
        starts_(arena.take<unsigned>(stray + 2)),
        arrays_(OnePassReducer<Tuning, NoScratch>::take_arrays(exec, arena, n)),
        selection_(exec, arena, n),
        buffers_(in_place(arena, n, take_keys<Span<Key>>(arena, n), IndexSpan{})),
        sort_(exec, arena, n) {}

  /// Fills the offsets, and returns the moves, which it keeps in `places`, `sources` and `count`.
  template <class Exec, class Ids, class Offsets>
  RowMap run(const Call<Exec>& call, const Ids& ids, const Offsets& offsets, Count num_bins,
             Index* places, Index* sources, Count* count) const {
    const auto source = clamped_keys<Key>(ids, stray_).f;
    const auto keys = computed(n_, StoringKeys<std::decay_t<decltype(source)>>{source, keys_});
    reduce_with(call, OnePassReducer<Tuning, std::decay_t<decltype(keys)>>{keys, n_, true, arrays_},
                Ones<unsigned>{}, Table<unsigned>::packed(starts_, stray_ + 1, 1), Sum{}, false);
    scan_in_place<Tuning>(call, starts_, stray_ + 1);

    const RowCount movers{n_, count};
    selection_.list(
        call, IsMover<Key>{keys_, {starts_}}, Span<Index>{places}, count,
        CopyOffsets<typename Tuning::Stream, Offsets>{{starts_}, stray_, offsets, num_bins});

    AnyBuffers buffers = buffers_;
    buffers.values = {{places}, {sources}, buffers.values.spare, Buffer::input};
    buffers.keys_wanted = false;
    sort_.run(call, buffers, order_of_ids<Key>(max<Count>(stray_, 1)), movers,
              PendingKeys<KeyOfMover<Key, Index>>{{keys_, {places}}});
    return {AnyIndices::of_array(sources), AnyIndices::of_array(places), movers};
  }

 private:
  Count n_;
  Count stray_;
  RowKeys<Key> keys_;
  unsigned* starts_;
  char* arrays_;
  Selection<Tuning> selection_;
  AnyBuffers buffers_;
  Sort sort_;
};

}  // namespace binnacle::detail
