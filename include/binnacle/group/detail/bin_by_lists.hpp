// Binning on a GPU, for ids that are nearly in order. It reads the ids once and writes the
// permutation once, and the rest of its traffic is small.
//
// The rows are cut into strips of 32, or of one row on a GPU without warp operations. The rows of
// one strip that have the same id are a clique, which is kept as a mask with one bit per row.
// Nearly ordered ids make only a few cliques per strip:
//
//   ids of a strip   7 7 7 9 7 7 8 8      clique of bin 7   1 1 1 0 1 1 0 0
//                                         clique of bin 9   0 0 0 1 0 0 0 0
//                                         clique of bin 8   0 0 0 0 0 0 1 1
//
// The first kernel pushes each clique onto its bin's linked list by an atomic, so a list is in no
// fixed order. After a scan of the bins' sizes, the last kernel reads each list into scratch, ranks
// its cliques by strip, and writes their rows. That ranking makes the result stable.
//
// A long list would be slow to walk. If there is one, the kernels give up, and the caller's sort
// runs instead. The strays need no list, because each strip keeps their mask in an array.
#pragma once

#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/sort/detail/buffers.hpp"
#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

template <class Tuning>
struct BinLists {
  using Unlink = typename GroupTuning<Tuning>::Unlink;
  static constexpr int strip = min(Unlink::Warp::lanes, 32);
  using StrayMask = UnsignedOfSize<ceil_div(strip, 8)>;

  /// The k-th clique of the strip that begins at row r is link r + k.
  struct alignas(8) Link {
    unsigned mask;
    unsigned next;
  };

  Count n;
  Count bins;
  /// For each bin, the number of cliques is in the upper half, and the number of rows in the lower.
  /// Only the tally of a list that is too long can overflow, and then it gives too few rows.
  unsigned* tallies;
  /// The first link of each bin whose tally is not 0.
  unsigned* firsts;
  Link* links;
  StrayMask* strays;
  /// A block is as many bins as a team has threads. The blocks of bins are followed by blocks of
  /// the strays of as many strips. A block's rows begin at its `start` plus that of its section.
  struct alignas(8) Block {
    unsigned start;
    unsigned rows;
  };
  static constexpr int blocks_per_section = Unlink::threads / Unlink::Warp::lanes;
  Block* block_table;
  unsigned* section_starts;

  BINNACLE_INLINE Count strips() const { return ceil_div<Count>(n, strip); }
  BINNACLE_INLINE Count bin_blocks() const { return ceil_div<Count>(bins, Unlink::threads); }
  BINNACLE_INLINE Count blocks() const {
    return bin_blocks() + ceil_div<Count>(strips(), Unlink::threads);
  }

  BINNACLE_INLINE Count sections() const { return ceil_div<Count>(blocks(), blocks_per_section); }

  /// The rows in all sections. It stays 0 if the lists are given up before they are counted.
  BINNACLE_INLINE unsigned& counted() const { return known_global(section_starts)[sections()]; }

  /// A block's tallies and masks of strays. Past the last of either, they are empty.
  BINNACLE_INLINE unsigned tally(Count block, int at) const {
    const Count bin = block * Unlink::threads + at;
    return bin < bins ? known_global(tallies)[bin] : 0;
  }
  BINNACLE_INLINE unsigned stray_mask(Count block, int at) const {
    const Count index = (block - bin_blocks()) * Unlink::threads + at;
    return index >= 0 && index < strips() ? known_global(strays)[index] : 0;
  }
};

/// Clears the tallies. One of the teams also runs a probe, which saves a launch.
template <class Tuning, class AnyProbe>
struct ClearAndProbe {
  using Shape = typename AnyProbe::Shape;
  using Scratch = typename AnyProbe::Scratch;
  BinLists<Tuning> lists;
  AnyProbe probe;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    for_tiles_of_share<Shape>(team, lists.bins, [&](Count begin, int count) {
      for_striped<Shape>(thread, count, [&](int, int at) { lists.tallies[begin + at] = 0; });
    });
    if (team.league_rank() != 0) return;
    if (thread == 0) lists.counted() = 0;
    probe(team, scratch);
  }
};

template <class Tuning, class Source, class KeySpan>
struct LinkCliques {
  using Lists = BinLists<Tuning>;
  using Shape = typename GroupTuning<Tuning>::Link;
  using Warp = typename Shape::Warp;
  using Scratch = NoScratch;
  static constexpr int strip = Lists::strip;
  Lists lists;
  Source source;
  KeySpan keys;
  bool* usable;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const Warp warp(team);
    if (warp.ballot(!polled_load(usable)) != 0) return;
    for_tiles_of_share<Shape>(team, lists.n, [&](Count begin, int count) {
      link_tile(warp, team.team_rank(), begin, count);
    });
  }

 private:
  BINNACLE_INLINE void link_tile(const Warp& warp, int thread, Count begin, int count) const {
    const int lane = thread % strip;
    const auto in_strip = [&](typename Warp::Mask mask) {
      return static_cast<unsigned>(mask >> (thread % Warp::lanes - lane)) &
             low_bits<unsigned>(strip);
    };
    const unsigned below = low_bits<unsigned>(lane);
    typename KeySpan::value_type ids[Shape::items] = {};
    read_tile<Shape>(source, keys, begin, count, thread, ids);

    // All the atomics are started before any of their results is used.
    typename Lists::Link links[Shape::items] = {};
    unsigned places[Shape::items] = {};
    unsigned sampled = 0;
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      const int at = item * Shape::threads + thread;
      const bool listed = at < count && ids[item] < lists.bins;
      const unsigned strays = in_strip(warp.ballot(at < count && !listed));
      const unsigned clique = in_strip(lanes_with_same(
          warp, listed ? ids[item] : static_cast<unsigned>(lists.bins), bit_width(lists.bins)));
      const bool leads = listed && (clique & below) == 0;
      places[item] = static_cast<unsigned>(begin + at - lane) +
                     count_ones(in_strip(warp.ballot(leads)) & below);
      if (lane == 0 && at < count) {
        known_global(lists.strays)[(begin + at) / strip] =
            static_cast<typename Lists::StrayMask>(strays);
      }
      if (leads) {
        unsigned* const tally = known_global(lists.tallies) + ids[item];
        const unsigned added = (1U << 16) + count_ones(clique);
        links[item] = {
            clique, Kokkos::atomic_exchange(known_global(lists.firsts) + ids[item], places[item])};
        // An atomic is faster if it returns nothing, and a few strips suffice to give up early.
        if (item == 0 && thread < 32) {
          sampled = Kokkos::atomic_fetch_add(tally, added);
        } else {
          Kokkos::atomic_add(tally, added);
        }
      }
    }
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      if (links[item].mask != 0) known_global(lists.links)[places[item]] = links[item];
    }
    if (sampled >> 16 >= GroupTuning<Tuning>::longest_list) polled_store(usable, false);
  }
};

/// A team takes a section, and each warp counts the rows of one block. It leaves out the rows of
/// lists that are too long.
template <class Tuning>
struct SumBlocks {
  using Lists = BinLists<Tuning>;
  using Shape = typename GroupTuning<Tuning>::Unlink;
  using Warp = typename Shape::Warp;
  using Scratch = typename TeamScan<Shape, unsigned>::Scratch;
  Lists lists;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Warp warp(team);
    const int lane = team.team_rank() % Warp::lanes;
    const Count block =
        Count{team.league_rank()} * Lists::blocks_per_section + team.team_rank() / Warp::lanes;
    unsigned rows = 0;
    for (int i = 0; i < Shape::threads / Warp::lanes; ++i) {
      const int at = i * Warp::lanes + lane;
      const unsigned tally = lists.tally(block, at);
      rows += tally >> 16 <= GroupTuning<Tuning>::longest_list ? tally & 0xffffU : 0;
      rows += count_ones(lists.stray_mask(block, at));
    }
    const auto scanned = TeamScan<Shape, unsigned>::run(team, scratch, rows);
    for (int distance = 1; distance < Warp::lanes; distance *= 2)
      rows += warp.shuffle(rows, lane ^ distance);
    if (lane == 0 && block < lists.blocks()) lists.block_table[block] = {scanned.before, rows};
    if (team.team_rank() == 0) lists.section_starts[team.league_rank()] = scanned.total;
  }
};

/// A team writes the offsets and the rows of one block, or gives up if some rows were not counted.
template <class Tuning, class IndexSpan, class Offsets>
struct UnlinkCliques {
  using Lists = BinLists<Tuning>;
  using Shape = typename GroupTuning<Tuning>::Unlink;
  using Warp = typename Shape::Warp;
  using Scan = TeamScan<Shape, std::uint64_t>;
  static_assert(GroupTuning<Tuning>::longest_list <= Shape::tile && Shape::threads <= 256);
  struct Scratch {
    /// A clique's key is the first row of its strip, plus the number of its rows less 1.
    unsigned keys[Shape::tile];
    unsigned masks[Shape::tile];
    std::uint8_t bin_of[Shape::tile];
    /// For each bin, the cliques and the rows of the block's earlier bins.
    int first_clique[Shape::threads + 1];
    unsigned first_row[Shape::threads];
    typename Scan::Scratch scan;
  };

  Lists lists;
  IndexSpan permutation;
  Offsets offsets;
  bool* usable;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    if (lists.counted() != lists.n) {
      if (team.league_rank() == 0 && thread == 0) *usable = false;
      return;
    }
    // The links that were written last are the likeliest to be in the cache.
    const Count block = team.league_size() - 1 - team.league_rank();
    // All these reads start before the first is waited for.
    const Count bin = block * Shape::threads + thread;
    const unsigned tally = lists.tally(block, thread);
    const unsigned first_link = bin < lists.bins ? known_global(lists.firsts)[bin] : 0;
    const auto own = known_global(lists.block_table)[block];
    const unsigned start =
        known_global(lists.section_starts)[block / Lists::blocks_per_section] + own.start;

    if (block < lists.bin_blocks()) return write_bins(team, scratch, bin, start, tally, first_link);
    if (block == lists.bin_blocks() && thread == 0)
      offsets(lists.bins) = static_cast<typename Offsets::value_type>(start);
    if (own.rows == 0) return;
    const Count index = (block - lists.bin_blocks()) * Shape::threads + thread;
    const unsigned strays = lists.stray_mask(block, thread);
    const auto before = Scan::run(team, scratch.scan, count_ones(strays)).before;
    write_rows(team, static_cast<unsigned>(index * Lists::strip), strays,
               start + static_cast<unsigned>(before));
  }

 private:
  template <class Team>
  BINNACLE_INLINE void write_bins(const Team& team, Scratch& scratch, Count bin, unsigned start,
                                  unsigned tally, unsigned place) const {
    const int thread = team.team_rank();
    const int length = static_cast<int>(tally >> 16);
    typename Lists::Link link = {};
    if (length > 0) link = known_global(lists.links)[place];
    const auto scanned =
        Scan::run(team, scratch.scan, std::uint64_t{tally >> 16} << 32 | (tally & 0xffffU));
    const int first = static_cast<int>(scanned.before >> 32);
    const unsigned offset = start + static_cast<unsigned>(scanned.before);
    if (bin < lists.bins) offsets(bin) = static_cast<typename Offsets::value_type>(offset);
    scratch.first_row[thread] = offset;
    scratch.first_clique[thread + 1] = first + length;
    if (thread == 0) scratch.first_clique[0] = 0;

    // The cliques from `begin` to `end` are as many whole lists as the scratch holds.
    const int total = static_cast<int>(scanned.total >> 32);
    for (int begin = 0, end = 0; begin < total; begin = end) {
      barrier<Shape>(team);
      const auto overflows = [&](int i) { return scratch.first_clique[i] > begin + Shape::tile; };
      end = total <= begin + Shape::tile
                ? total
                : scratch.first_clique[first_where(0, Shape::threads + 1, overflows) - 1];
      for (int i = first; begin <= first && i < min(first + length, end); ++i) {
        if (i > first) link = known_global(lists.links)[place];
        scratch.keys[i - begin] = place - place % Lists::strip + count_ones(link.mask) - 1;
        scratch.masks[i - begin] = link.mask;
        scratch.bin_of[i - begin] = static_cast<std::uint8_t>(thread);
        place = link.next;
      }
      barrier<Shape>(team);
      for (int round = 0; round < end - begin; round += Shape::threads) {
        unsigned key = 0;
        unsigned mask = 0;
        unsigned to = 0;
        if (round + thread < end - begin) {
          key = scratch.keys[round + thread];
          mask = scratch.masks[round + thread];
          const int its_bin = scratch.bin_of[round + thread];
          to = scratch.first_row[its_bin];
          const int list_end = scratch.first_clique[its_bin + 1] - begin;
          BINNACLE_UNROLL_BY_4
          for (int i = scratch.first_clique[its_bin] - begin; i < list_end; ++i) {
            const unsigned other = scratch.keys[i];
            if (other < key) to += other % Lists::strip + 1;
          }
        }
        write_rows(team, key - key % Lists::strip, mask, to);
      }
    }
  }

  // Collective in a warp. A thread writes a small clique itself, and the warp writes the others.
  template <class Team>
  BINNACLE_INLINE void write_rows(const Team& team, unsigned first_row, unsigned own,
                                  unsigned to) const {
    constexpr int small = 3;
    using Word = typename IndexSpan::Word;
    const Warp warp(team);
    const int lane = team.team_rank() % Warp::lanes;
    const bool large = count_ones(own) > small;
    for (unsigned rest = large ? 0 : own; rest != 0; rest &= rest - 1) {
      const unsigned row = first_row + lowest_bit(rest);
      permutation(to++, 0) = static_cast<Word>(row);
    }
    for (auto waiting = warp.ballot(large); waiting != 0; waiting &= waiting - 1) {
      const int owner = lowest_bit(waiting);
      const unsigned mask = warp.shuffle(own, owner);
      const unsigned row = warp.shuffle(first_row, owner) + lane;
      const unsigned place = warp.shuffle(to, owner) + count_ones(mask & low_bits<unsigned>(lane));
      if (lane < Lists::strip && (mask >> lane & 1) != 0)
        permutation(place, 0) = static_cast<Word>(row);
    }
  }
};

template <class Tuning, class Offsets>
class BinByLists {
  using Lists = BinLists<Tuning>;
  // A bin's first link is read by the thread that then writes its offset, so the two can share.
  static constexpr bool firsts_are_offsets =
      std::is_same_v<Offsets, Span<int>> || std::is_same_v<Offsets, Span<unsigned>>;

 public:
  /// Each bin takes memory and time of its own, so there may be this many per row at most.
  static constexpr int most_bins_per_row = 2;

  /// Whether the lists may be the faster way. Bins with many rows make long lists, and need few
  /// passes of a sort.
  static bool suit(Count n, Count bins) {
    return n <= largest<std::uint32_t> && bins <= most_bins_per_row * n &&
           n <= bins * GroupTuning<Tuning>::most_listed_mean;
  }

  BinByLists(Arena& arena, Count n, Count bins) : lists_{n, bins, {}, {}, {}, {}, {}, {}} {
    lists_.tallies = arena.take<unsigned>(bins);
    lists_.firsts = arena.take<unsigned>(firsts_are_offsets ? 0 : bins);
    lists_.links = arena.take<typename Lists::Link>(n);
    lists_.strays = arena.take<typename Lists::StrayMask>(lists_.strips());
    lists_.block_table = arena.take<typename Lists::Block>(lists_.blocks());
    lists_.section_starts = arena.take<unsigned>(lists_.sections() + 1);
  }

  /// Runs the probe, and writes a result only if that sets its flag. If a list grows too long, it
  /// clears the flag instead, and leaves anything in the offsets. The source is repeatable.
  template <class Exec, class AnyProbe, class Source, class KeySpan, class IndexSpan>
  void run(const Call<Exec>& call, const AnyProbe& probe, const Source& source, const KeySpan& keys,
           const IndexSpan& permutation, const Offsets& offsets) const {
    using Link = LinkCliques<Tuning, Source, KeySpan>;
    Lists lists = lists_;
    if constexpr (firsts_are_offsets) lists.firsts = reinterpret_cast<unsigned*>(offsets.data);
    bool* const usable = probe.found;
    const auto part = call.when(usable);
    call.teams("probe", stream_teams<Tuning>(call.exec(), lists.bins),
               ClearAndProbe<Tuning, AnyProbe>{lists, probe});
    const Count tiles = ceil_div<Count>(lists.n, Link::Shape::tile);
    call.teams("link", min(tiles, max(tiles / 8, 8 * Tuning::wave(call.exec()))),
               Link{lists, source, keys, usable});
    part.teams("sum", lists.sections(), SumBlocks<Tuning>{lists});
    scan_in_place<Tuning>(part, lists.section_starts, lists.sections());
    call.teams("unlink", lists.blocks(),
               UnlinkCliques<Tuning, IndexSpan, Offsets>{lists, permutation, offsets, usable});
  }

 private:
  Lists lists_;
};

}  // namespace binnacle::detail
