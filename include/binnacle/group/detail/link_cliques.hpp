// The lists of bin_by_lists.hpp, and the kernels that build them.
#pragma once

#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/partition/detail/key_sources.hpp"
#include "binnacle/team/detail/steps.hpp"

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
  /// The sections that have been counted so far.
  BINNACLE_INLINE unsigned* sections_done() const { return section_starts + sections() + 1; }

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

/// Clears the lists and the counters. One of the teams also runs a probe, which saves a launch.
template <class Tuning, class AnyProbe>
struct ClearAndProbe {
  using Shape = typename AnyProbe::Shape;
  using Scratch = typename AnyProbe::Scratch;
  BinLists<Tuning> lists;
  AnyProbe probe;
  StepCounters counters;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    for_tiles_of_share<Shape>(team, lists.bins, [&](Count begin, int count) {
      for_striped<Shape>(thread, count, [&](int, int at) {
        lists.tallies[begin + at] = lists.firsts[begin + at] = 0;
      });
    });
    if (team.league_rank() != 0) return;
    if (thread == 0)
      lists.counted() = *lists.sections_done() = *counters.drawn() = *counters.done() = 0;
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
  Flag* usable;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const Warp warp(team);
    if (warp.ballot(polled_load(usable) == 0) != 0) return;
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
    if (sampled >> 16 >= GroupTuning<Tuning>::longest_list) polled_store<Flag>(usable, 0);
  }
};

}  // namespace binnacle::detail
