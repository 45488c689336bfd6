// One read of the keys that counts the digits of several places.
#pragma once

#include "binnacle/sort/detail/radix_plan.hpp"
#include "binnacle/team/histogram.hpp"

namespace binnacle::detail {

/// Counts each key in `counts[(place << width) + digit]`, for every place. It also fills in `seen`,
/// unless that is null. `Read::tile(begin, count, thread, keys)` gives a thread's keys of a tile.
/// RadixPlan explains `places`, `width` and `spacing`.
template <class Tuning, class Key, class Read>
struct CountDigits {
  using Stream = typename Tuning::Stream;
  using Shape = detail::Shape<typename Stream::Warp, Stream::threads,
                              Stream::items*(sizeof(Key) > 4 ? 1 : 2), Stream::resident>;
  /// With more counters than this, digits are counted straight into memory.
  static constexpr int scratch_bins = 4096;
  using Histogram = TeamHistogram<Shape, scratch_bins>;
  struct Scratch {
    typename Histogram::Scratch histogram;
    typename TeamScan<Shape, SeenBits>::Scratch scan;
  };

  Read read;
  Count n;
  KeyOrder<Key> order;
  int places;
  int width;
  int spacing;
  std::uint64_t* counts;
  SeenBits* seen;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const Count bins = Count{places} << width;
    Histogram histogram(team, scratch.histogram);
    SeenBits own{};
    for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
      Key keys[Shape::items] = {};
      read.template tile<Shape>(begin, count, thread, keys);
      for_striped<Shape>(thread, count, [&](int item, int) { own.add(order(keys[item])); });
      for (int place = 0; place < places; ++place) {
        const BitWindow<Key> digit_of = order.digit(place, places, spacing);
        if (bins <= scratch_bins && count == Shape::tile) {
          BINNACLE_UNROLL
          for (const Key key : keys) histogram.add((place << width) + digit_of(key));
        } else if (bins <= scratch_bins) {
          for_striped<Shape>(thread, count, [&](int item, int) {
            histogram.add((place << width) + digit_of(keys[item]));
          });
        } else {
          for_striped<Shape>(thread, count, [&](int item, int) {
            Kokkos::atomic_add(&counts[(Count{place} << width) + digit_of(keys[item])],
                               std::uint64_t{1});
          });
        }
      }
    });
    histogram.finish(team);
    for (int bin = thread; bins <= scratch_bins && bin < bins; bin += Shape::threads) {
      const std::uint64_t count = histogram.count(bin);
      if (count > 0) Kokkos::atomic_add(&counts[bin], count);
    }
    if (seen != nullptr) seen->template merge<Shape>(team, scratch.scan, own);
  }
};

}  // namespace binnacle::detail
