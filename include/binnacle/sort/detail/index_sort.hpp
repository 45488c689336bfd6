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

template <class Tuning, class KeySpan, class IndexSpan>
class IndexSort {
  using AnyBuffers = Buffers<KeySpan, IndexSpan>;
  using Key = typename KeySpan::value_type;

 public:
  /// The sorted keys go to `sorted` if that has an array, and else to a temporary.
  template <class Exec>
  IndexSort(const Exec& exec, Arena& arena, Count n, const KeyOrder<Key>& order,
            const SortOptions& options, const KeySpan& sorted, KeyUse use,
            const IndexSpan& permutation)
      : buffers_(in_place(arena, n, sorted.data != nullptr ? sorted : take_keys<KeySpan>(arena, n),
                          permutation)) {
    buffers_.values.start = Place::input;
    // On the host, order in the input speeds the usual path up by itself.
    if (!Tuning::direct && options.nearly_sorted && n > 0 && order.bits() > 0) {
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
    if constexpr (!Tuning::direct) warm_->run(call, buffers, source);
  }

  AnyBuffers buffers_;
  std::optional<Sorter<Tuning, AnyBuffers>> cold_;
  std::optional<NearlySorted<Tuning, AnyBuffers>> warm_;
};

}  // namespace binnacle::detail
