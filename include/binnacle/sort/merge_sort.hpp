#pragma once

#include <utility>

#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/sort/detail/merge_sorter.hpp"

namespace binnacle {
namespace detail {

/// Larger keys stay where they are while their positions are sorted, and then move once.
inline constexpr std::size_t largest_moved_key = 32;

template <class KeySpan, class Less>
struct LessAt {
  KeySpan keys;
  Less less;
  BINNACLE_INLINE bool operator()(Count a, Count b) const { return less(keys(a), keys(b)); }
};

/// With a permutation, gathers the words [first, first + width) of each element into `slice`. With
/// none, copies them back.
template <class ValueSpan>
struct MoveSlice {
  ValueSpan elements;
  typename ValueSpan::Word* slice;
  const Count* permutation;
  int first;
  int width;

  BINNACLE_INLINE void operator()(Count i) const {
    const int word = first + static_cast<int>(i % width);
    if (permutation != nullptr) {
      slice[i] = elements(permutation[i / width], word);
    } else {
      elements(i / width, word) = slice[i];
    }
  }
};

/// Permutes the elements a few words at a time, through a temporary of `bytes` bytes per element.
template <class Exec, class ValueSpan>
void permute_in_slices(const Call<Exec>& call, const ValueSpan& elements, const Count* permutation,
                       Count n, char* temporary, int bytes) {
  auto* slice = reinterpret_cast<typename ValueSpan::Word*>(temporary);
  const int most = bytes / static_cast<int>(sizeof(*slice));
  for (int first = 0; first < ValueSpan::words; first += most) {
    const int width = min(most, ValueSpan::words - first);
    call.for_each("gather", n * width,
                  MoveSlice<ValueSpan>{elements, slice, permutation, first, width});
    call.for_each("copy_back", n * width,
                  MoveSlice<ValueSpan>{elements, slice, nullptr, first, width});
  }
}

template <class Tuning, class KeySpan, class ValueSpan>
auto merge_sorter(Arena& arena, Count n, const KeySpan& keys, const ValueSpan& values) {
  return MergeSorter<Tuning, Buffers<KeySpan, ValueSpan>>(arena, n,
                                                          in_place(arena, n, keys, values));
}

template <class Tuning, class Exec, class Keys, class ValueSpan, class Less>
void merge_sort_in_place(Call<Exec>& call, const Keys& keys, const ValueSpan& values,
                         const Less& less) {
  const Count n = size_of(keys);
  if (n < 2) return;
  const auto span = span_of(keys);
  if constexpr (sizeof(ValueOf<Keys>) <= largest_moved_key) {
    call.carve([&](Arena& arena) { return merge_sorter<Tuning>(arena, n, span, values); })
        .run(call, less);
  } else {
    constexpr int slice_bytes = sizeof(ValueOf<Keys>) - sizeof(Count);
    Count* permutation = nullptr;
    char* slice = nullptr;
    const auto sorter = call.carve([&](Arena& arena) {
      permutation = arena.take<Count>(n);
      slice = arena.overlay([&](Arena& shared) { return shared.take<char>(n * slice_bytes); });
      return merge_sorter<Tuning>(arena, n, Span<Count>{permutation}, NoValues{});
    });
    call.for_each("positions", n, Iota<Count>{permutation});
    sorter.run(call, LessAt<std::decay_t<decltype(span)>, Less>{span, less});
    permute_in_slices(call, words_of(keys), permutation, n, slice, slice_bytes);
    permute_in_slices(call, values, permutation, n, slice, slice_bytes);
  }
}

}  // namespace detail

/// Sorts keys in place, by a comparison of yours. Keys that tie keep their order.
///
/// The workspace is one copy of the keys. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param keys A rank-1 View of any trivially copyable type.
/// @param less A strict weak order: `less(a, b)` says whether key a comes before key b. It runs in
///   the execution space.
template <class On, class Keys, class Less>
void merge_sort(On&& on, const Keys& keys, const Less& less) {
  using namespace detail;
  static_assert(is_writable_view<ExecOf<On>, Keys>(),
                "binnacle::merge_sort: keys must be a writable rank-1 View of a trivially copyable "
                "type that the execution space can reach");
  Call<ExecOf<On>> call("merge_sort", on);
  merge_sort_in_place<TuningOf<On>>(call, keys, NoValues{}, less);
}

/// Sorts keys in place by a comparison of yours, and moves a value with each key. Keys that tie
/// keep their order.
///
/// The workspace is at most one copy of the keys and values. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param keys A rank-1 View of any trivially copyable type.
/// @param values A rank-1 View of any trivially copyable type, with one value per key.
/// @param less A strict weak order of the keys, as for merge_sort().
template <class On, class Keys, class Values, class Less>
void merge_sort_by_key(On&& on, const Keys& keys, const Values& values, const Less& less) {
  using namespace detail;
  static_assert(is_writable_view<ExecOf<On>, Keys>() && is_writable_view<ExecOf<On>, Values>(),
                "binnacle::merge_sort_by_key: keys and values must be writable rank-1 Views of "
                "trivially copyable types that the execution space can reach");
  Call<ExecOf<On>> call("merge_sort_by_key", on);
  call.require_size("values", values.size(), "keys", size_of(keys));
  require_apart(call, "keys", keys, "values", values);
  merge_sort_in_place<TuningOf<On>>(call, keys, words_of(values), less);
}

}  // namespace binnacle
