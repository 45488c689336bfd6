// The sorts of integer and floating-point keys. Each call checks its arguments and hands over to a
// Sorter, so detail/sorter.hpp is the file to read next.
#pragma once

#include "binnacle/core/overlap.hpp"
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

/// Sorts integer, float or double keys in place.
template <class On, class Keys>
void sort(On&& on, const Keys& keys, const SortOptions& options = {}) {
  using namespace detail;
  static_assert(are_sortable_keys<ExecOf<On>, Keys>(),
                "binnacle::sort: keys must be a writable rank-1 View of integers, floats or "
                "doubles that the execution space can reach");
  Call<ExecOf<On>> call("sort", on);
  sort_in_place<TuningOf<On>>(call, keys, NoValues{}, options);
}

/// Sorts the keys in place, stably, and the values, of any trivially copyable type, with them.
/// `on` is an execution space instance or a Workspace. The temporaries are one copy of the keys and
/// values, and with a warm Workspace the call does not fence.
///
/// group/sort_fields.hpp has the forms for several values, and for values of any rank.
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

/// Fills `permutation` so that `keys(permutation(i))` is sorted, stably. The keys, a View or
/// computed, are not written.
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
