// The sort behind sort_permutation, bin and spatial_sort: its values are the elements' positions.
#pragma once

#include <optional>

#include "binnacle/sort/detail/nearly_sorted.hpp"
#include "binnacle/sort/detail/sorter.hpp"

namespace binnacle::detail {

template <class Tuning, class KeySpan, class IndexSpan>
class IndexSort {
  using AnyBuffers = Buffers<KeySpan, IndexSpan>;
  using Key = typename KeySpan::value_type;

 public:
  /// The sorted keys go to `sorted` if that has an array, and else to a temporary if `keys_wanted`.
  template <class Exec>
  IndexSort(const Exec& exec, Arena& arena, Count n, const KeyOrder<Key>& order,
            const SortOptions& options, const KeySpan& sorted, bool keys_wanted,
            const IndexSpan& permutation)
      : buffers_(in_place(arena, n, sorted.data != nullptr ? sorted : take_keys<KeySpan>(arena, n),
                          permutation)) {
    buffers_.values.start = Place::input;
    buffers_.keys_wanted = keys_wanted;
    // On the host, order in the input speeds the usual path up by itself.
    if (!Tuning::direct && options.nearly_sorted && n > 0 && order.bits() > 0) {
      arena.overlay([&](Arena& shared) { return &warm_.emplace(exec, shared, n, order); });
    } else {
      cold_.emplace(exec, arena, n, order, options.algorithm);
    }
  }

  const KeySpan& sorted_keys() const { return buffers_.keys.result; }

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
