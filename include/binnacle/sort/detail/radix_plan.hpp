// What both kinds of radix sort share: the digits, and the skipping of constant ones.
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
  /// The window is cut into digits as narrow as can be, which makes longer runs. All but the last
  /// have `step` bits, and none has more than `width`.
  int places;
  int width;
  int spacing;
  SeenBits* seen;

  RadixPlan(const AnyBuffers& data, const KeyOrder<Key>& by, int most_bits, SeenBits* bits)
      : buffers(data),
        order(by),
        places(ceil_div(by.bits(), most_bits)),
        width(places == 0 ? 0 : ceil_div(by.bits(), places)),
        spacing(places > 1 && by.bits() % places == 1 ? width - 1 : width),
        seen(bits) {}

  BINNACLE_INLINE int fan_at(int place) const {
    return 1 << (place + 1 < places ? spacing : width);
  }

  /// A bit for each place whose digit is not the same in all keys. Valid after the first kernel.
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

/// Copies whatever the passes did not leave in the result.
template <class ShapeType, class AnyBuffers>
struct CopyBack {
  using Shape = ShapeType;
  using Scratch = NoScratch;
  RadixPlan<AnyBuffers> plan;
  Count n;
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
