// The sorts of integer and floating-point keys. Each call checks its arguments and hands over to a
// Sorter, so detail/sorter.hpp is the file to read next.
#pragma once

#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/sort/detail/index_sort.hpp"

namespace binnacle {
namespace detail {

template <class Tuning, class Exec, class Keys, class ValueSpan>
void sort_in_place(Call<Exec>& call, const Keys& keys, const ValueSpan& values,
                   const SortOptions& options) {
  const Count n = size_of(keys);
  const auto order = order_of<ValueOf<Keys>>(call, options);
  if (n < 2 || order.bits() == 0) return;
  const auto [buffers, sorter] = carve_sorter<Tuning>(
      call, n, span_as<StoredKey<ValueOf<Keys>>>(keys), values, order, options.algorithm);
  sorter.run(call, buffers);
}

/// Whether values go to the forms of sort_by_key in group/sort_fields.hpp.
template <class Values>
inline constexpr bool moves_as_field = rank_of<Values>() > 1;

}  // namespace detail

/// Sorts numbers in place. Keys that tie keep their order. KeyCodec says where -0 and NaN go.
///
/// The workspace is one copy of the keys. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param keys A rank-1 View of integers, floats or doubles.
/// @param options The direction, the bit window and the hint `algorithm`.
template <class On, class Keys>
void sort(On&& on, const Keys& keys, const SortOptions& options = {}) {
  using namespace detail;
  static_assert(are_sortable_keys<ExecOf<On>, Keys>(),
                "binnacle::sort: keys must be a writable rank-1 View of integers, floats or "
                "doubles that the execution space can reach");
  Call<ExecOf<On>> call("sort", on);
  sort_in_place<TuningOf<On>>(call, keys, NoValues{}, options);
}

// Doxygen joins this comment to that of the form in group/sort_fields.hpp, whose signature looks
// equal to it. So only that one lists the parameters.
/// Sorts keys in place, and moves a value with each key. Keys that tie keep their order.
///
/// In the simplest form, `values` is a rank-1 View of any trivially copyable type, with exactly one
/// value per key. The arguments `on`, `keys` and `options` are as for sort(). The workspace of that
/// form is one copy of the keys and values, and it does not fence. Other forms take several fields,
/// and fields of any rank.
template <class On, class Keys, class Values,
          std::enable_if_t<!detail::moves_as_field<Values>, int> = 0>
void sort_by_key(On&& on, const Keys& keys, const Values& values, const SortOptions& options = {}) {
  using namespace detail;
  static_assert(are_sortable_keys<ExecOf<On>, Keys>(),
                "binnacle::sort_by_key: keys must be a writable rank-1 View of integers, floats or "
                "doubles that the execution space can reach");
  static_assert(is_writable_view<ExecOf<On>, Values>(),
                "binnacle::sort_by_key: values must be a writable rank-1 View of a trivially "
                "copyable type that the execution space can reach");
  Call<ExecOf<On>> call("sort_by_key", on);
  call.require_size("values", values.size(), "keys", size_of(keys));
  require_apart(call, "keys", keys, "values", values);
  sort_in_place<TuningOf<On>>(call, keys, words_of(values), options);
}

/// Finds the permutation that sorts the keys, and leaves the keys as they are. Afterwards
/// `keys(permutation(i))` is in order. Keys that tie keep the order of the input.
///
///     keys          30  10  20  10
///     permutation    1   3   2   0
///
/// The workspace is two keys and one index per key. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param keys An input of integers, floats or doubles.
/// @param permutation Gets the indices of the keys. It is a rank-1 View with one integer per key,
///   of a type that can hold the last index.
/// @param options The direction, the bit window and the hints.
template <class On, class Keys, class Permutation>
void sort_permutation(On&& on, const Keys& keys, const Permutation& permutation,
                      const SortOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(are_readable_keys<Exec, Keys>(),
                "binnacle::sort_permutation: keys must be a rank-1 View that the execution space "
                "can read, or computed(n, f), of integers, floats or doubles");
  static_assert(are_writable_indices<Exec, Permutation>(),
                "binnacle::sort_permutation: the permutation must be a writable rank-1 View of "
                "integers that the execution space can reach");
  Call<Exec> call("sort_permutation", on);
  call.require_size("permutation", permutation.size(), "keys", size_of(keys));
  call.template require_holds<ValueOf<Permutation>>("permutation", size_of(keys) - 1);
  require_apart(call, "permutation", permutation, "keys", keys);
  sort_positions<TuningOf<On>>(call, keys, nullptr, words_of(permutation), options);
}

}  // namespace binnacle
