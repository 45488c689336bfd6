#pragma once

#include <cstdint>

#include "binnacle/group/detail/grouping.hpp"

namespace binnacle {

/// The keys that occur, ascending, with how often each does and the join of its values. `Data` is
/// `T*`, or `T**` for values with a second extent.
template <class Key, class Data, class MemorySpace>
struct Groups {
  Kokkos::View<Key*, MemorySpace> keys;
  Kokkos::View<std::int64_t*, MemorySpace> counts;
  Kokkos::View<Data, MemorySpace> results;
};

namespace detail {

/// Groups with these keys and counts, and uninitialised results for `Values`.
template <class Values, class Exec, class KeyView, class CountView>
auto groups_for(const Call<Exec>& call, const KeyView& keys, const CountView& counts,
                [[maybe_unused]] int components) {
  using Value = ValueOf<Values>;
  using Memory = typename Exec::memory_space;
  if constexpr (rank_of<Values>() == 2) {
    return Groups<ValueOf<KeyView>, Value**, Memory>{
        keys, counts,
        call.template allocate<Kokkos::View<Value**, Memory>>("results", keys.size(), components)};
  } else {
    return Groups<ValueOf<KeyView>, Value*, Memory>{
        keys, counts, call.template allocate<Kokkos::View<Value*, Memory>>("results", keys.size())};
  }
}

}  // namespace detail

/// Groups the values by integer keys of any range, and returns the Groups that occur. Keys in a
/// narrow range are reduced in scratch, and others are sorted. Fences the instance.
template <class On, class Keys, class Values, class Op>
auto group_by(On&& on, const Keys& keys, const Values& values, const Op& op,
              const GroupOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using T = ScalarOf<ValueOf<Values>, Op>;
  static_assert(are_integers<Exec, Keys>(),
                "binnacle::group_by: keys must be a rank-1 View that the execution space can read, "
                "or computed(n, f), of integers");
  static_assert(are_values<Exec, Values>,
                "binnacle::group_by: values must be computed(n, f), or a View of rank 1 or 2 that "
                "the execution space can read");
  static_assert(is_operator_on<Op, T>,
                "binnacle::group_by: the operator needs const members init(T&) and "
                "join(T&, const T&) for the values' type");
  Call<Exec> call("group_by", on);
  call.require_size("values", rows_of(values), "keys", size_of(keys));
  const bool exact = wants_fixed_point<T, Op>(call, options.reproducible, size_of(keys));
  const int components = components_of(values_of<T>(values));
  const Grouping<TuningOf<On>, Exec, ValueOf<Keys>, T> grouping(call, keys, components, options,
                                                                exact);
  auto groups = groups_for<Values>(call, grouping.keys, grouping.counts, components);
  reduce_with(call, grouping, grouping.exact_sum(), values_of<T>(values),
              table_of<T>(groups.results), op, false);
  return groups;
}

}  // namespace binnacle
