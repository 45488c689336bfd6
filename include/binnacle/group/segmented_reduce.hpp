#pragma once

#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/core/preconditions.hpp"
#include "binnacle/group/detail/reduce_segments.hpp"
#include "binnacle/group/detail/reproducible.hpp"
#include "binnacle/group/options.hpp"

namespace binnacle {

/// Reduces each segment of consecutive values. An empty segment gets the identity of the operator.
/// The time depends on the number of values, and not on how they are divided. With Sum:
///
///     values    1  2 |  | 3  4  5
///     offsets   0     2  2         5
///     results   3  0  12
///
/// The workspace is only a table. A reproducible sum of floats adds 20 B per segment and component,
/// or 40 B for complex numbers. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param offsets An input with one more integer than there are segments. Segment s is the values
///   from `offsets(s)` up to `offsets(s + 1)`. The offsets must not fall, and must be from 0 to the
///   number of values. Only a debug build checks that. Computed offsets must be pure.
/// @param values As for group_reduce(). Those that are in no segment are skipped.
/// @param results Gets a row per segment. It has as many components as `values`.
/// @param op As for group_reduce().
/// @param options Only `reproducible` and `accumulate` have an effect.
template <class On, class Offsets, class Values, class Results, class Op>
void segmented_reduce(On&& on, const Offsets& offsets, const Values& values, const Results& results,
                      const Op& op, const GroupOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using T = ScalarOf<ValueOf<Results>, Op>;
  static_assert(are_integers<Exec, Offsets>(),
                "binnacle::segmented_reduce: offsets must be a rank-1 View that the execution "
                "space can read, or computed(n, f), of integers");
  static_assert(are_values<Exec, Values> && are_results<Exec, Results>,
                "binnacle::segmented_reduce: values must be computed(n, f) or a View of rank 1 or "
                "2, and results a writable one, that the execution space can reach");
  static_assert(is_operator_on<Op, T>,
                "binnacle::segmented_reduce: the operator needs const members init(T&) and "
                "join(T&, const T&) for the results' type");
  Call<Exec> call("segmented_reduce", on);
  const auto n = static_cast<Count>(rows_of(values));
  const Table<T> table = table_of<T>(results);
  call.require(size_of(offsets) == table.rows + 1, "offsets has ", offsets.size(),
               " elements, but needs one more than the ", table.rows, " results");
  require_components(call, values_of<T>(values), table);
  require_apart(call, "results", results, "values", values, "offsets", offsets);
  const bool exact = wants_fixed_point<T, Op>(call, options.reproducible, n);
  check_offsets(call, offsets, n);

  ReproducibleSum<T> sum;
  auto reducer = call.carve([&](Arena& arena) {
    if (exact) sum = {arena, table.rows, table.components};
    return SegmentReducer<TuningOf<On>>(call.exec(), arena, n, table.components, sum.bytes);
  });
  const OffsetCursor<decltype(reader_of(offsets))> cursor{reader_of(offsets), table.rows};
  reduce_with(call, reducer.along(cursor), exact ? &sum : nullptr, values_of<T>(values), table, op,
              options.accumulate);
}

}  // namespace binnacle
