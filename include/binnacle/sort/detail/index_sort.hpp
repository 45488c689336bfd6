// The sort behind sort_permutation, bin and spatial_sort: its values are the elements' positions.
#pragma once

#include <optional>

#include "binnacle/sort/detail/nearly_sorted.hpp"
#include "binnacle/sort/detail/sorter.hpp"

namespace binnacle::detail {

/// What the caller does with the keys afterwards.
enum class KeyUse { none, search, read };

/// Keys in one sorted run or, if `split` is not null, in two that meet there.
template <class KeySpan>
struct SearchableKeys {
  KeySpan keys;
  Count n;
  const Count* split;

  BINNACLE_INLINE Count count_below(Count bound) const {
    const Count middle = split == nullptr ? n : *split;
    const auto reached = [&](Count i) { return keys(i) >= bound; };
    return first_where<Count>(0, middle, reached) + first_where(middle, n, reached) - middle;
  }
};

/// A sort that is never given `nearly_sorted` is not `Hinted`, and is spared those kernels.
template <class Tuning, class KeySpan, class IndexSpan, bool Hinted = true>
class IndexSort {
  using AnyBuffers = Buffers<KeySpan, IndexSpan>;
  using Key = typename KeySpan::value_type;
  // On the host, order in the input speeds the usual path up by itself.
  static constexpr bool takes_hint = Hinted && !Tuning::direct;

 public:
  /// The sorted keys go to `sorted` if that has an array, and else to a temporary.
  template <class Exec>
  IndexSort(const Exec& exec, Arena& arena, Count n, const KeyOrder<Key>& order,
            const SortOptions& options, const KeySpan& sorted, KeyUse use,
            const IndexSpan& permutation)
      : buffers_(in_place(arena, n, sorted.data != nullptr ? sorted : take_keys<KeySpan>(arena, n),
                          permutation)) {
    buffers_.values.start = Place::input;
    if (takes_hint && options.nearly_sorted && n > 0 && order.bits() > 0) {
      arena.overlay([&](Arena& shared) { return &warm_.emplace(exec, shared, n, order); });
    } else {
      cold_.emplace(exec, arena, n, order, options.algorithm);
    }
    buffers_.keys_wanted = use == KeyUse::read || (use == KeyUse::search && cold_);
  }

  const KeySpan& sorted_keys() const { return buffers_.keys.result; }

  SearchableKeys<KeySpan> searchable_keys(Count n) const {
    if (cold_) return {sorted_keys(), n, nullptr};
    return {buffers_.keys.spare, n, warm_->num_stayers()};
  }

  /// Sorts keys that are stored, and leaves them as they are.
  template <class Exec>
  void run(const Call<Exec>& call, const KeySpan& keys) const {
    AnyBuffers buffers = buffers_;
    buffers.keys.input = keys;
    buffers.keys.start = Place::input;
    run(call, buffers, StoredKeys{});
  }

  template <class Exec, class F, bool Repeatable>
  void run(const Call<Exec>& call, const PendingKeys<F, Repeatable>& keys) const {
    AnyBuffers buffers = buffers_;
    buffers.keys.start = cold_ ? cold_->place_for_pending_keys() : Place::result;
    run(call, buffers, keys);
  }

 private:
  template <class Exec, class Source>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const Source& source) const {
    if (cold_) return cold_->run(call, buffers, source);
    if constexpr (takes_hint) warm_->run(call, buffers, source);
  }

  AnyBuffers buffers_;
  std::optional<Sorter<Tuning, AnyBuffers>> cold_;
  std::optional<NearlySorted<Tuning, AnyBuffers>> warm_;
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
    return Sort(call.exec(), arena, n, order, options, {sorted},
                sorted == nullptr ? KeyUse::none : KeyUse::read, permutation);
  });
  if constexpr (std::is_same_v<decltype(reader_of(keys)), Span<const ValueOf<Keys>>>) {
    sorter.run(call, span_as<Key>(keys));
  } else {
    sorter.run(call, PendingKeys<decltype(reader_of(keys))>{reader_of(keys)});
  }
}

}  // namespace binnacle::detail
