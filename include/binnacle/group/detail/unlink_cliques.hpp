// The kernels that turn the lists of bin_by_lists.hpp into offsets and a permutation.
#pragma once

#include "binnacle/group/detail/link_cliques.hpp"
#include "binnacle/team/detail/last_to_finish.hpp"
#include "binnacle/team/detail/scan_in_place.hpp"

namespace binnacle::detail {

/// A team takes a section, and each warp counts the rows of one block. It leaves out the rows of
/// lists that are too long. The team that is last to finish scans the sections, which saves a
/// launch.
template <class Tuning>
struct SumBlocks {
  using Lists = BinLists<Tuning>;
  using Shape = typename GroupTuning<Tuning>::Unlink;
  using Warp = typename Shape::Warp;
  struct Scratch {
    typename TeamScan<Shape, unsigned>::Scratch scan;
    bool is_last;
  };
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
    const auto scanned = TeamScan<Shape, unsigned>::run(team, scratch.scan, rows);
    for (int distance = 1; distance < Warp::lanes; distance *= 2)
      rows += warp.shuffle(rows, lane ^ distance);
    if (lane == 0 && block < lists.blocks()) lists.block_table[block] = {scanned.before, rows};
    if (team.team_rank() == 0) {
      lists.section_starts[team.league_rank()] = scanned.total;
      scratch.is_last = is_last_to_finish(lists.sections_done(), lists.sections());
    }
    barrier<Shape>(team);
    if (!scratch.is_last) return;
    Kokkos::memory_fence();
    ScanInPlace<Shape, unsigned, Sum>{lists.section_starts, lists.sections()}(team, scratch.scan);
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
    /// A clique's key is the first row of its strip, plus the number of its rows less 1. So keys
    /// order the cliques by strip, and their low bits give their sizes.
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
  Flag* usable;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    if (lists.counted() != lists.n) {
      if (team.league_rank() == 0 && thread == 0) *usable = 0;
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

}  // namespace binnacle::detail
