#pragma once

#include "binnacle/core/detail/overlap.hpp"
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

/// Counts how many keys have each digit at each place, in one read of the keys.
///
/// The bit window of the encoded keys is cut into digits of w bits. Place 0 is the digit that
/// starts at `begin_bit`. The last place has fewer bits if w does not divide the window. With w = 2
/// and `end_bit` = 4:
///
///     keys, in binary   01 10   01 11   00 10
///
///     digit             0  1  2  3
///     counts(0, digit)  0  0  2  1
///     counts(1, digit)  1  2  0  0
///
/// The workspace is 8 B per element of `counts`. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param keys An input of integers, floats or doubles.
/// @param counts Gets `counts(place, digit)`. It is a rank-2 View of integers that can hold the
///   number of keys. Its second extent is 2^w, and so chooses w, from 1 to 24. Its first extent
///   must be the number of places.
/// @param options The bit window and the direction. With `descending`, digits are numbered
///   downwards, as a descending sort sees them. The hints have no effect.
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
