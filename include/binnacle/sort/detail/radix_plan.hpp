// What the radix sorts share: how the key is cut into digits, and which passes are skipped.
//
// A radix sort makes one stable pass per digit, from the lowest to the highest. A digit's position
// in the key is its place. A place is active if its digit is not the same in all keys, and only
// active places need a pass. That is known only on the device, so the kernels of every place are
// launched. Each works out for itself whether to run, and which buffer holds the data.
#pragma once

#include "binnacle/partition/detail/key_sources.hpp"
#include "binnacle/partition/detail/seen_bits.hpp"
#include "binnacle/partition/detail/tile_scatter.hpp"

namespace binnacle::detail {

template <class AnyBuffers>
struct RadixPlan {
  using Key = typename AnyBuffers::Key;
  AnyBuffers buffers;
  KeyOrder<Key> order;
  /// The sorted bits make `places` digits. For that number the digits are as narrow as can be,
  /// because fewer buckets make longer contiguous writes. All but the last have `spacing` bits, and
  /// none has more than `width`. With at most 8 bits per digit:
  ///
  ///   20 bits = 7 + 7 + 6      width 7, spacing 7
  ///   19 bits = 6 + 6 + 7      width 7, spacing 6
  int places;
  int width;
  int spacing;
  /// In device memory. The sort's first count fills it in.
  SeenBits* seen;

  RadixPlan(const AnyBuffers& data, const KeyOrder<Key>& by, int most_bits, SeenBits* bits)
      : buffers(data),
        order(by),
        places(ceil_div(by.bits(), most_bits)),
        width(places == 0 ? 0 : ceil_div(by.bits(), places)),
        spacing(places > 1 && by.bits() % places == 1 ? width - 1 : width),
        seen(bits) {}

  /// A bound on the digits at a place.
  BINNACLE_INLINE int fan_at(int place) const {
    return 1 << (place + 1 < places ? spacing : width);
  }

  /// A mask of the active places. It is valid after the first count.
  BINNACLE_INLINE std::uint64_t active_places() const {
    std::uint64_t active = 0;
    std::uint64_t varying = places == 0 ? 0 : seen->varying() >> order.begin_bit;
    for (int place = 0; place < places; ++place, varying >>= spacing) {
      if ((varying & (fan_at(place) - 1)) != 0) active |= std::uint64_t{1} << place;
    }
    return active;
  }

  BINNACLE_INLINE static int passes_before(std::uint64_t active, int place) {
    return count_ones(active & low_bits<std::uint64_t>(place));
  }
  BINNACLE_INLINE auto move_at(std::uint64_t active, int place) const {
    return buffers.move_of_pass(passes_before(active, place), count_ones(active));
  }
  BINNACLE_INLINE WindowDigits<Key> digits_at(int place) const {
    return {order.digit(place, places, spacing)};
  }
};

/// Copies the keys or the values to the result, if the passes left them elsewhere.
template <class ShapeType, class AnyBuffers>
struct CopyBack {
  using Shape = ShapeType;
  using Scratch = NoScratch;
  RadixPlan<AnyBuffers> plan;
  Count n;
  /// If this is not null, the elements before `*first` are left out.
  const Count* first;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const AnyBuffers& buffers = plan.buffers;
    const int passes = count_ones(plan.active_places());
    const Buffer keys_at = buffer_after(buffers.keys.start, passes, passes);
    const Buffer values_at = buffer_after(buffers.values.start, passes, passes);
    const typename AnyBuffers::AnyMove move{buffers.keys.at(keys_at), buffers.keys.result,
                                            buffers.values.at(values_at), buffers.values.result};
    if (buffers.keys_wanted && keys_at != Buffer::result) {
      copy<typename AnyBuffers::Key>(
          team,
          [&](Count i) { return move.key(i); }, [&](Count i) -> auto& { return move.key_to(i); });
    }
    for (int word = 0; values_at != Buffer::result && word < move.words(); ++word) {
      copy<typename AnyBuffers::Word>(
          team, [&](Count i) { return move.value(i, word); },
          [&](Count i) -> auto& { return move.value_to(i, word); });
    }
  }

  template <class T, class Team, class From, class To>
  BINNACLE_INLINE void copy(const Team& team, const From& from, const To& to) const {
    const Count skipped = first == nullptr ? 0 : *first;
    for_tiles_of_share<Shape>(team, n - skipped, [&](Count begin, int count) {
      begin += skipped;
      T held[Shape::items] = {};
      for_striped<Shape>(team.team_rank(), count,
                         [&](int i, int at) { held[i] = from(begin + at); });
      for_striped<Shape>(team.team_rank(), count, [&](int i, int at) { to(begin + at) = held[i]; });
    });
  }
};

template <class Tuning, class Exec, class AnyBuffers>
void copy_back(const Call<Exec>& call, const RadixPlan<AnyBuffers>& plan, Count n,
               const Count* first = nullptr) {
  call.teams("copy_back", stream_teams<Tuning>(call.exec(), n),
             CopyBack<typename Tuning::Stream, AnyBuffers>{plan, n, first});
}

}  // namespace binnacle::detail
