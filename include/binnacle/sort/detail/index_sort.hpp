// The sort behind sort_permutation and spatial_sort, whose values are the elements' positions. It
// runs a Sorter or, if the keys are nearly in order, the sort of nearly_sorted.hpp.
#pragma once

#include <optional>

#include "binnacle/sort/detail/nearly_sorted.hpp"
#include "binnacle/sort/detail/sorter.hpp"
#include "binnacle/team/detail/probe.hpp"

namespace binnacle::detail {

/// Whether key i is above the next one, or above one much further on.
template <class Source, class KeySpan>
struct IsOutOfOrder {
  Source source;
  KeySpan keys;
  KeyOrder<typename KeySpan::value_type> order;
  Count n;
  BINNACLE_INLINE bool operator()(Count i) const {
    const auto bits = [&](Count at) { return order(first_read(source, keys, min(at, n - 1))); };
    return bits(i) > min(bits(i + 1), bits(i + n / 16));
  }
};

/// A caller that never passes the hint `nearly_sorted` sets `Hinted` to false, so that those
/// kernels are not compiled.
template <class Tuning, class KeySpan, class IndexSpan, bool Hinted = true>
class IndexSort {
  using AnyBuffers = Buffers<KeySpan, IndexSpan>;
  using Key = typename KeySpan::value_type;
  // On the host, order in the input speeds the usual path up by itself.
  static constexpr bool takes_hint = Hinted && !Tuning::for_host;

 public:
  /// The sorted keys go to `sorted` if that has an array, and else to a temporary.
  template <class Exec>
  IndexSort(const Exec& exec, Arena& arena, Count n, const KeyOrder<Key>& order,
            const SortOptions& options, const KeySpan& sorted, bool keys_wanted,
            const IndexSpan& permutation)
      : n_(n),
        order_(order),
        buffers_(in_place(arena, n, sorted.data != nullptr ? sorted : take_keys<KeySpan>(arena, n),
                          permutation)),
        disordered_(arena.take<Flag>(1)),
        usual_(exec, arena, n, order, options.algorithm) {
    buffers_.values.start = Buffer::input;
    buffers_.keys_wanted = keys_wanted;
    if constexpr (takes_hint) {
      // Setting the movers aside and merging them costs as much as two radix passes.
      if (options.nearly_sorted && n >= SortTuning<Tuning>::least_nearly_sorted && passes() > 2)
        arena.overlay(
            [&](Arena& shared) { return &nearly_sorted_.emplace(exec, shared, n, order); });
    }
  }

  const KeySpan& sorted_keys() const { return buffers_.keys.result; }

  /// Sorts keys that are stored, and leaves them as they are.
  template <class Exec>
  void run(const Call<Exec>& call, const KeySpan& keys) const {
    AnyBuffers buffers = buffers_;
    buffers.keys.input = keys;
    buffers.keys.start = Buffer::input;
    run(call, buffers, StoredKeys{});
  }

  template <class Exec, class F, bool Repeatable>
  void run(const Call<Exec>& call, const PendingKeys<F, Repeatable>& keys) const {
    AnyBuffers buffers = buffers_;
    buffers.keys.start = nearly_sorted_ ? Buffer::result : usual_.buffer_for_pending_keys();
    run(call, buffers, keys);
  }

 private:
  int passes() const { return ceil_div(order_.bits(), PartitionTuning<Tuning>::digit_bits); }

  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const Source& source) const {
    if (!nearly_sorted_) return usual_.run(call, buffers, source);
    if constexpr (takes_hint && !Source::repeatable) {
      store_keys(call, source, buffers.keys, n_);
      run(call, buffers, StoredKeys{});
    } else if constexpr (takes_hint) {
      // The hint may be wrong, so a probe decides. Wider keys have more to gain, so a larger
      // percentage of them may be out of order.
      const IsOutOfOrder<Source, KeySpan> test{source, buffers.keys.at(buffers.keys.start), order_,
                                               n_};
      probe<Tuning>(call, test, n_, passes() > 4 ? 25 : 12, disordered_);
      nearly_sorted_->run(call.when(disordered_, false), buffers, source);
      usual_.run(call.when(disordered_), buffers, source);
    }
  }

  Count n_;
  KeyOrder<Key> order_;
  AnyBuffers buffers_;
  Flag* disordered_;
  Sorter<Tuning, AnyBuffers> usual_;
  std::optional<NearlySorted<Tuning, AnyBuffers>> nearly_sorted_;
};

/// Sorts the positions of keys that are a View or computed. If `sorted` is not null, it gets the
/// keys in order.
template <class Tuning, bool Hinted = true, class Exec, class Keys, class IndexSpan>
void sort_positions(Call<Exec>& call, const Keys& keys, StoredKey<ValueOf<Keys>>* sorted,
                    const IndexSpan& permutation, const SortOptions& options) {
  using Key = StoredKey<ValueOf<Keys>>;
  using Sort = IndexSort<Tuning, Span<Key>, IndexSpan, Hinted>;
  const Count n = size_of(keys);
  const auto order = order_of<ValueOf<Keys>>(call, options);
  if (n == 0) return;
  const Sort sorter = call.carve([&](Arena& arena) {
    return Sort(call.exec(), arena, n, order, options, {sorted}, sorted != nullptr, permutation);
  });
  if constexpr (std::is_same_v<decltype(reader_of(keys)), Span<const ValueOf<Keys>>>) {
    sorter.run(call, span_as<Key>(keys));
  } else {
    sorter.run(call, PendingKeys<decltype(reader_of(keys))>{reader_of(keys)});
  }
}

}  // namespace binnacle::detail
