#pragma once

#include "binnacle/core/overlap.hpp"
#include "binnacle/sort/detail/count_digits.hpp"
#include "binnacle/sort/options.hpp"

namespace binnacle {
namespace detail {

template <class Reader>
struct ReadInput {
  Reader reader;
  template <class Shape, class Key>
  BINNACLE_INLINE void tile(Count begin, int count, int thread, Key (&keys)[Shape::items]) const {
    for_striped<Shape>(thread, count, [&](int item, int at) {
      keys[item] = static_cast<Key>(reader(begin + at));
    });
  }
};

template <class T>
struct StoreDigitCounts {
  const std::uint64_t* totals;
  T* counts;
  Count place_stride;
  Count digit_stride;
  int width;
  BINNACLE_INLINE void operator()(Count bin) const {
    counts[(bin >> width) * place_stride + (bin & low_bits<Count>(width)) * digit_stride] =
        static_cast<T>(totals[bin]);
  }
};

}  // namespace detail

/// Sets `counts(place, digit)` to the number of keys with that digit at that place, in one read of
/// the keys. Place 0 starts at `begin_bit`. The second extent, 2^w with w from 1 to 24, gives the
/// digit width, and the first must be the number of digits in the window. With `descending`, digits
/// are numbered downwards, as a descending sort sees them.
template <class On, class Keys, class Counts>
void digit_histogram(On&& on, const Keys& keys, const Counts& counts,
                     const SortOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Tuning = TuningOf<On>;
  static_assert(are_readable_keys<Exec, Keys>(),
                "binnacle::digit_histogram: keys must be a rank-1 View that the execution space "
                "can read, or computed(n, f), of integers, floats or doubles");
  static_assert(is_writable_view<Exec, Counts, 2>() && is_index<ValueOf<Counts>>,
                "binnacle::digit_histogram: counts must be a writable rank-2 View of integers");
  Call<Exec> call("digit_histogram", on);
  const Count n = size_of(keys);
  const auto order = order_of<ValueOf<Keys>>(call, options);
  const int width = bit_width(counts.extent(1)) - 1;
  call.require(width >= 1 && width <= 24 && counts.extent(1) == std::size_t{1} << width,
               "counts has ", counts.extent(1), " digits, which is no power of two from 2 to 2^24");
  const int places = ceil_div(order.bits(), width);
  call.require(counts.extent(0) == static_cast<std::size_t>(places), "counts has ",
               counts.extent(0), " places, but ", order.bits(), " bits make ", places,
               " digits of ", width, " bits");
  call.template require_holds<ValueOf<Counts>>("counts", n);
  require_apart(call, "counts", counts, "keys", keys);

  const Count bins = Count{places} << width;
  auto* totals = call.carve([&](Arena& arena) { return arena.take<std::uint64_t>(bins); });
  using Read = ReadInput<decltype(reader_of(keys))>;
  call.for_each("clear", bins, Fill<std::uint64_t>{totals, 0});
  call.teams("count", stream_teams<Tuning>(call.exec(), n),
             CountDigits<Tuning, StoredKey<ValueOf<Keys>>, Read>{
                 {reader_of(keys)}, n, order, places, width, width, totals, nullptr});
  call.for_each(
      "store", bins,
      StoreDigitCounts<ValueOf<Counts>>{totals, counts.data(), static_cast<Count>(counts.stride(0)),
                                        static_cast<Count>(counts.stride(1)), width});
}

}  // namespace binnacle
