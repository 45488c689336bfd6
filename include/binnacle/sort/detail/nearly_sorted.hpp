// The permutation that sorts keys which are mostly in order.
//
// The stayers are some keys that ascend already, and all the others are movers. The movers are set
// aside and sorted, and then merged with the stayers. The merge breaks ties by position, so the
// result is the stable order whichever keys stay. It is faster the more of them do.
//
// Each team picks the stayers of one tile. So that those of all tiles ascend together, a key called
// a divider is chosen between each two tiles, and the dividers ascend. A key stays if it lies
// between its tile's two dividers, and is not below an earlier stayer. A key that is above two of
// the next three is not considered, since it would force those to move.
//
//   keys       10  11  50  12  13  14 | 15   3  16  17  18  19      the divider is 15
//   stayers    10  11      12  13  14 | 15      16  17  18  19
//   movers             50             |      3
#pragma once

#include "binnacle/sort/detail/merge_pass.hpp"
#include "binnacle/sort/detail/reduce_then_scan.hpp"
#include "binnacle/sort/detail/split_sort.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

/// Proposes the divider after each tile: the median of the keys around its end. A scan then takes
/// the running maximum of these, which makes them ascend.
template <class Source, class KeySpan>
struct DrawDividers {
  using Order = KeyOrder<typename KeySpan::value_type>;
  Source source;
  KeySpan keys;
  Order order;
  Count n;
  Count tile_size;
  typename Order::Bits* dividers;

  BINNACLE_INLINE void operator()(Count tile) const {
    constexpr int reach = 10;
    typename Order::Bits near[2 * reach + 1];
    BINNACLE_UNROLL
    for (int i = 0; i <= 2 * reach; ++i) {
      const Count at = max<Count>(0, min((tile + 1) * tile_size + i - reach, n - 1));
      near[i] = order(first_read(source, keys, at));
    }
    typename Order::Bits median = 0;
    BINNACLE_UNROLL
    for (int i = 0; i <= 2 * reach; ++i) {
      int lower = 0;
      BINNACLE_UNROLL
      for (int j = 0; j <= 2 * reach; ++j) lower += near[j] < near[i];
      if (lower <= reach) median = max(median, near[i]);
    }
    dividers[tile] = median;
  }
};

/// Runs twice. The first launch counts each tile's stayers. Once those counts are `scanned`, the
/// second writes all the stayers, and all the movers after them.
template <class Tuning, class AnyMove, class Source>
struct SetAside {
  using Key = typename AnyMove::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using Base = typename SortTuning<Tuning>::SetAsideShape;
  using Shape = detail::Shape<typename Base::Warp, Base::threads, Base::items,
                              (sizeof(Key) > 4 ? ceil_div(Base::resident, 2) : Base::resident)>;
  static constexpr int items = Shape::items;
  /// How many of the following keys each key is compared with.
  static constexpr int ahead = 3;
  struct Scratch {
    Key keys[Shape::tile];
    std::uint16_t origins[Shape::tile];
    typename TeamScan<Shape, Bits>::Scratch highest;
    typename TeamScan<Shape, int>::Scratch stayers;
  };

  AnyMove move;
  Source source;
  KeyOrder<Key> order;
  Count n;
  const Bits* dividers;
  Count* stayers;
  bool scanned;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const Count index = team.league_rank();
    const Count begin = index * Shape::tile;
    const int count = static_cast<int>(min<Count>(Shape::tile, n - begin));
    const Bits low = dividers[index];
    const Bits high = dividers[index + 1];
    const Count before = scanned ? stayers[index] : 0;
    const Count all = scanned ? stayers[team.league_size()] : 0;
    Key striped[items] = {};
    read_tile<Shape>(source, move.keys_from, begin, count, thread, striped);
    for_striped<Shape>(thread, Shape::tile,
                       [&](int item, int at) { scratch.keys[at] = striped[item]; });
    barrier<Shape>(team);

    // Each thread picks ascending keys among some consecutive ones. `stays` has a bit for each key.
    const int first = thread * items;
    Key keys[items + ahead];
    BINNACLE_UNROLL
    for (int i = 0; i < items + ahead; ++i) keys[i] = scratch.keys[min(first + i, count - 1)];
    unsigned stays = 0;
    Bits highest = 0;
    BINNACLE_UNROLL
    for (int i = 0; i < items; ++i) {
      const Bits bits = order(keys[i]);
      int lower = 0;
      BINNACLE_UNROLL
      for (int next = 1; next <= ahead; ++next) lower += order(keys[i + next]) < bits;
      if (first + i < count && lower < 2 && highest <= bits && bits <= high) {
        stays |= 1U << i;
        highest = bits;
      }
    }
    // It drops those that are below the tile's lower divider, or below an earlier thread's pick.
    const Bits floor =
        max(low, TeamScan<Shape, Bits>::run(team, scratch.highest, highest, Max{}).before);
    BINNACLE_UNROLL
    for (int i = 0; i < items; ++i) {
      if (order(keys[i]) < floor) stays &= ~(1U << i);
    }
    const auto staying = TeamScan<Shape, int>::run(team, scratch.stayers, count_ones(stays));

    if (scanned) {
      int stayed = staying.before;
      BINNACLE_UNROLL
      for (int i = 0; i < items; ++i) {
        const bool stay = (stays >> i & 1) != 0;
        const int to = stay ? stayed : staying.total + first + i - stayed;
        scratch.keys[to] = keys[i];
        scratch.origins[to] = static_cast<std::uint16_t>(first + i);
        stayed += stay;
      }
      barrier<Shape>(team);
      for_striped<Shape>(thread, count, [&](int, int at) {
        const Count to = (at < staying.total ? before : all + begin - before - staying.total) + at;
        move.key_to(to) = scratch.keys[at];
        move.value_to(to, 0) = static_cast<typename AnyMove::Word>(begin + scratch.origins[at]);
      });
    } else if (thread == 0) {
      stayers[index] = staying.total;
    }
  }
};

/// Hands the movers to a split sort, as its only range. Only the device knows where they begin.
template <class Lists>
struct ListMovers {
  Lists lists;
  const Count* stayers;
  Count n;
  BINNACLE_INLINE void operator()(Count /*only*/) const {
    lists.add({*stayers, n - *stayers, decltype(lists.buckets->range)::unknown(), Buffer::result});
  }
};

/// Merges the stayers with the sorted movers that follow them.
template <class AnyMove>
struct MergeMovers {
  using Key = typename AnyMove::Key;
  struct Element {
    Key key;
    typename AnyMove::Word position;
  };
  struct Less {
    KeyOrder<Key> order;
    BINNACLE_INLINE bool operator()(const Element& a, const Element& b) const {
      const auto first = order(a.key);
      const auto second = order(b.key);
      return (first < second) | ((first == second) & (a.position < b.position));
    }
  };

  AnyMove move;
  Less less;
  const Count* stayers;
  Count n;

  BINNACLE_INLINE Element element(Count i) const { return {move.key(i), move.values_from(i, 0)}; }
  BINNACLE_INLINE Runs<Count> runs_at(Count /*position*/) const {
    return {0, *stayers, *stayers, n};
  }
  BINNACLE_INLINE void prefetch(Count, int, int, int) const {}

  template <class Shape, class ElementAt, class SourceOf>
  BINNACLE_INLINE void store(int thread, Count begin, int count, const ElementAt& element_at,
                             const SourceOf& /*source_of*/) const {
    for_striped<Shape>(thread, count, [&](int, int at) {
      const Element merged = element_at(at);
      if (move.writes_keys()) move.key_to(begin + at) = merged.key;
      move.value_to(begin + at, 0) = merged.position;
    });
  }
};

template <class Tuning, class AnyBuffers>
class NearlySorted {
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using AnyMove = typename AnyBuffers::AnyMove;
  using Merge = MergeMovers<AnyMove>;
  using Movers = SplitSort<Tuning, AnyBuffers>;

 public:
  template <class Exec>
  NearlySorted(const Exec& exec, Arena& arena, Count n, const KeyOrder<Key>& order)
      : n_(n),
        order_(order),
        tiles_(ceil_div<Count>(n, SortTuning<Tuning>::SetAsideShape::tile)),
        dividers_(arena.take<Bits>(tiles_ + 1)),
        stayers_(arena.take<Count>(tiles_ + 1)),
        paths_(arena.take<Count>(merge_tiles<Tuning, typename Merge::Element>(n))),
        narrow_(ceil_div(order.bits(), PartitionTuning<Tuning>::digit_bits) <=
                SortTuning<Tuning>::most_radix_passes) {
    if (narrow_) {
      by_digits_ = {exec, arena, n};
    } else {
      by_splits_ = {exec, arena, n, 1};
    }
  }

  /// The keys start anywhere but in the spare buffer, and their source is repeatable.
  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const Source& source) const {
    set_aside(call, buffers.move(Buffer::input, Buffer::spare, false), source);
    // The movers are sorted in place in the spare buffers, so the two buffers change roles.
    const AnyBuffers swapped{{{}, buffers.keys.spare, buffers.keys.result},
                             {{}, buffers.values.spare, buffers.values.result}};
    if (narrow_) {
      by_digits_.run(call, swapped, order_, StoredKeys{}, num_stayers());
    } else {
      call.for_each(
          "list_movers", 1,
          ListMovers<typename Movers::Lists>{by_splits_.empty_lists(call), num_stayers(), n_});
      by_splits_.run_listed(call, swapped, order_);
    }
    const Merge merge{
        buffers.move(Buffer::spare, Buffer::result, true), {order_}, num_stayers(), n_};
    merge_pass<Tuning>(call, merge, n_, paths_);
  }

 private:
  /// Where the movers begin in the spare buffer.
  const Count* num_stayers() const { return stayers_ + tiles_; }

  template <class Exec, class Source>
  void set_aside(const Call<Exec>& call, const AnyMove& move, const Source& source) const {
    using Kernel = SetAside<Tuning, AnyMove, Source>;
    call.for_each("dividers", tiles_,
                  DrawDividers<Source, typename AnyBuffers::KeySpan>{
                      source, move.keys_from, order_, n_, Kernel::Shape::tile, dividers_});
    scan_in_place<Tuning, Max>(call, dividers_, tiles_);
    call.teams("count_stayers", tiles_,
               Kernel{move, source, order_, n_, dividers_, stayers_, false});
    scan_in_place<Tuning>(call, stayers_, tiles_);
    call.teams("set_aside", tiles_, Kernel{move, source, order_, n_, dividers_, stayers_, true});
  }

  Count n_;
  KeyOrder<Key> order_;
  Count tiles_;
  Bits* dividers_;
  Count* stayers_;
  Count* paths_;
  bool narrow_;
  ReduceThenScan<Tuning, AnyBuffers> by_digits_;
  Movers by_splits_;
};

}  // namespace binnacle::detail
