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

#include "binnacle/group/detail/unlink_cliques.hpp"
#include "binnacle/partition/detail/tuning.hpp"

namespace binnacle::detail {

template <class Tuning, class Offsets>
class BinByLists {
  using Lists = BinLists<Tuning>;
  // A bin's first link is read by the thread that then writes its offset, so the two can share.
  static constexpr bool firsts_are_offsets =
      std::is_same_v<Offsets, Span<int>> || std::is_same_v<Offsets, Span<unsigned>>;

 public:
  /// Each bin takes memory and time of its own, so their number is limited.
  static Count most_bins(Count n) { return 2 * n + (1 << 19); }

  /// Whether the lists may be the faster way. Bins with many rows make long lists, and need few
  /// passes of a sort.
  static bool suit(Count n, Count bins) {
    return n <= largest<std::uint32_t> && bins <= most_bins(n) &&
           bit_width(bins) > PartitionTuning<Tuning>::digit_bits &&
           n <= bins * GroupTuning<Tuning>::most_listed_mean;
  }

  BinByLists(Arena& arena, Count n, Count bins) : lists_{n, bins, {}, {}, {}, {}, {}, {}} {
    lists_.tallies = arena.take<unsigned>(bins);
    lists_.firsts = arena.take<unsigned>(firsts_are_offsets ? 0 : bins);
    lists_.links = arena.take<typename Lists::Link>(n);
    lists_.strays = arena.take<typename Lists::StrayMask>(lists_.strips());
    lists_.block_table = arena.take<typename Lists::Block>(lists_.blocks());
    lists_.section_starts = arena.take<unsigned>(lists_.sections() + 2);
  }

  /// Runs the probe, and writes a result only if that sets its flag. If a list grows too long, it
  /// clears the flag instead. Without a result, it leaves anything in the offsets. The source is
  /// repeatable. It also clears `counters`, for the sort that stands by.
  template <class Exec, class AnyProbe, class Source, class KeySpan, class IndexSpan>
  void run(const Call<Exec>& call, const AnyProbe& probe, const StepCounters& counters,
           const Source& source, const KeySpan& keys, const IndexSpan& permutation,
           const Offsets& offsets) const {
    using Link = LinkCliques<Tuning, Source, KeySpan>;
    Lists lists = lists_;
    if constexpr (firsts_are_offsets) lists.firsts = reinterpret_cast<unsigned*>(offsets.data);
    Flag* const usable = probe.found;
    call.teams("probe", stream_teams<Tuning>(call.exec(), lists.bins),
               ClearAndProbe<Tuning, AnyProbe>{lists, probe, counters});
    const Count tiles = ceil_div<Count>(lists.n, Link::Shape::tile);
    call.teams("link", short_share_teams<Tuning>(call.exec(), tiles, 8),
               Link{lists, source, keys, usable});
    call.when(usable).teams("sum", lists.sections(), SumBlocks<Tuning>{lists});
    call.teams("unlink", lists.blocks(),
               UnlinkCliques<Tuning, IndexSpan, Offsets>{lists, permutation, offsets, usable});
  }

 private:
  Lists lists_;
};

}  // namespace binnacle::detail
