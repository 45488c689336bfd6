#pragma once

#include <optional>

#include "binnacle/core/detail/ids.hpp"
#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/core/preconditions.hpp"
#include "binnacle/core/stored.hpp"
#include "binnacle/group/detail/dense_reducer.hpp"
#include "binnacle/group/detail/reduce_segments.hpp"
#include "binnacle/group/detail/reproducible.hpp"
#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/sort/detail/index_sort.hpp"

namespace binnacle {
namespace detail {

/// For a type with no atomics: sort the ids, and reduce the runs.
template <class Tuning, class Exec, class Ids, class Values, class T, class Op>
void group_reduce_by_sorting(Call<Exec>& call, const Ids& ids, const Values& values,
                             const Table<T>& results, const Op& op, const GroupOptions& options) {
  using Keys = Span<std::uint32_t>;
  using Sort = IndexSort<Tuning, Keys, WordSpan<std::uint64_t, 1>, false>;
  using Reducer = SegmentReducer<Tuning>;
  const Count n = size_of(ids);
  call.require(results.rows <= most_sorted_groups, "a type with no atomics takes at most ",
               most_sorted_groups, " groups, not ", results.rows);
  const auto order = order_of_ids(options.sorted ? 0 : results.rows);
  std::uint64_t* permutation = nullptr;
  std::optional<Reducer> reducer;
  const Sort sorter = call.carve([&](Arena& arena) {
    permutation = arena.take<std::uint64_t>(n);
    reducer.emplace(call.exec(), arena, n, results.components, sizeof(T));
    return Sort(call.exec(), arena, n, order, {}, {}, true, {permutation});
  });
  sorter.run(call, clamped_keys(ids, results.rows));
  const PermutedValues<Values> sorted{values, reinterpret_cast<const Count*>(permutation)};
  reduce_with(call, reducer->along(IdCursor<Keys>{sorter.sorted_keys()}), sorted, results, op,
              options.accumulate);
}

/// For a type with atomics. It chooses one of these ways:
/// - If the results outgrow the cache, the rows are first partitioned by id.
/// - If the groups fit scratch, for all components or for some at a time, each team reduces there.
/// - Otherwise the values go to the results by atomics.
template <class Tuning, class Exec, class Ids, class Values, class T, class Op>
void group_reduce_without_sorting(Call<Exec>& call, const Ids& ids, const Values& values,
                                  const Table<T>& results, const Op& op,
                                  const GroupOptions& options) {
  const Count n = size_of(ids);
  const auto take_arrays = [&](Arena& arena) {
    return OnePassReducer<Tuning, NoScratch>::take_arrays(call.exec(), arena, n);
  };
  // Each path that takes more memory also covers the leaner ones, which smaller inputs take.
  const auto take_partition = [&](Arena& arena) {
    const Stored<Ids> stored(arena, ids);
    arena.overlay(take_arrays);
    return std::pair(stored,
                     PartitionReducer<Tuning, T>(call.exec(), arena, n, results.components));
  };
  const bool automatic = options.strategy == Strategy::automatic;
  const bool past_cache = results.rows * results.components * static_cast<Count>(sizeof(T)) >
                          GroupTuning<Tuning>::cached_result_bytes;
  const bool partition = automatic ? past_cache && !options.sorted && Tuning::wave(call.exec()) > 1
                                   : options.strategy == Strategy::partition;
  if (partition && n > 0 && results.components > 0 && results.rows <= most_sorted_groups &&
      call.fits(take_partition)) {
    const auto [stored, reducer] = call.carve(take_partition);
    if (!options.accumulate) init_results(call, results, op);
    reducer.run(call, stored.reader(call), values, results, op, automatic);
    return;
  }

  // Where several teams would read an id, the user's computed ids are stored first.
  using InScratch = ReduceInScratch<Tuning, Ids, Values, Op>;
  if constexpr (!is_repeatable<Ids> && InScratch::may_part) {
    const auto take_ids = [&](Arena& arena) { return Stored<Ids>(arena, ids); };
    const int part_size = results.rows > 0 ? InScratch::part_size_for(values, results.rows) : 0;
    // Groups that are too many for scratch leave room for the ids of a call with fewer.
    if (options.strategy != Strategy::atomics && results.components > 1 &&
        part_size < results.components)
      call.reserve(take_ids);
    if (options.strategy != Strategy::atomics && part_size > 0 && part_size < results.components &&
        call.fits(take_ids)) {
      const auto stored = call.carve(take_ids).reader(call);
      const OnePassReducer<Tuning, Span<const ValueOf<Ids>>> reducer{stored, n, true, nullptr};
      return reduce_with(call, reducer, values, results, op, options.accumulate);
    }
  }

  const bool scratch = options.strategy != Strategy::atomics && call.fits(take_arrays);
  char* const arrays = scratch ? call.carve(take_arrays) : nullptr;
  const OnePassReducer<Tuning, decltype(reader_of(ids))> reducer{reader_of(ids), n, scratch,
                                                                 arrays};
  reduce_with(call, reducer, values, results, op, options.accumulate);
}

/// A reproducible sum reduces integers, which have atomics whatever `T` is.
template <class Tuning, class Exec, class Ids, class Values, class T>
void group_sum_reproducibly(Call<Exec>& call, const Ids& ids, const Values& values,
                            const Table<T>& results, const GroupOptions& options) {
  using Reducer = OnePassReducer<Tuning, Span<const ValueOf<Ids>>>;
  const Count n = size_of(ids);
  ReproducibleSum<T> sum;
  std::optional<Stored<Ids>> stored;
  bool scratch = options.strategy != Strategy::atomics;
  const auto take = [&](Arena& arena) {
    stored.emplace(arena, ids);
    sum = {arena, results.rows, results.components};
    return scratch ? Reducer::take_arrays(call.exec(), arena, n) : nullptr;
  };
  scratch = scratch && call.fits(take);
  char* const arrays = call.carve(take);
  sum.run(call, Reducer{stored->reader(call), n, scratch, arrays}, values, results,
          options.accumulate);
}

template <class Tuning, class Exec, class Ids, class Values, class T, class Op>
void reduce_groups(Call<Exec>& call, const Ids& ids, const Values& values, const Table<T>& results,
                   const Op& op, const GroupOptions& options) {
  [[maybe_unused]] const bool exact =
      wants_fixed_point<T, Op>(call, options.reproducible, size_of(ids));
  if constexpr (!is_computed<Ids>) {
    if (options.sorted) check_sorted(call, reader_of(ids), size_of(ids));
  }
  if constexpr (is_float_sum<T, Op>) {
    if (exact) return group_sum_reproducibly<Tuning>(call, ids, values, results, options);
  }
  if constexpr (has_atomics<T>) {
    group_reduce_without_sorting<Tuning>(call, ids, values, results, op, options);
  } else {
    group_reduce_by_sorting<Tuning>(call, ids, values, results, op, options);
  }
}

}  // namespace detail

/// Counts how often each id occurs.
///
/// The workspace is that of a group_reduce() into `counts`. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param ids An input of integers, bools or enums, in any order. An id that is not an index of
///   `counts` is skipped.
/// @param counts `counts(g)` gets the number of ids that equal g. Its integer type must be able to
///   hold the number of ids.
/// @param options Only `accumulate`, `sorted` and `strategy` have an effect.
template <class On, class Ids, class Counts>
void group_count(On&& on, const Ids& ids, const Counts& counts, const GroupOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using T = ValueOf<Counts>;
  static_assert(are_ids<Exec, Ids>(),
                "binnacle::group_count: ids must be a rank-1 View that the execution space can "
                "read, or computed(n, f), of integers, bools or enums");
  static_assert(are_writable_indices<Exec, Counts>(),
                "binnacle::group_count: counts must be a writable rank-1 View of integers that the "
                "execution space can reach");
  Call<Exec> call("group_count", on);
  call.template require_holds<T>("counts", size_of(ids));
  require_apart(call, "counts", counts, "ids", ids);
  reduce_groups<TuningOf<On>>(call, as_integers(ids), Ones<T>{}, table_of<T>(counts), Sum{},
                              options);
}

/// Reduces the values of each group, where an id per value names its group. A group with no values
/// gets the identity of the operator. With Sum and 3 results:
///
///     ids       2  0  7  2  0
///     values    1  2  3  4  5
///     results   7  0  5
///
/// The call does not fence. Its workspace depends on the type that the operator joins:
///
/// - An aligned type of 4 or 8 bytes is joined by atomics. A CPU takes up to 0.6 MB per thread.
///   Strategy::partition, which the call may choose if the results outgrow the cache, takes 4 B and
///   a row of results per value. Under a limit, the call can do without any of this.
/// - Any other type takes 24 B per value, because the ids are sorted. There must then be fewer than
///   2^32 groups.
/// - A reproducible sum of floats instead needs 20 B per group and component, or 40 B for complex
///   numbers. It too takes the memory per thread if there is room.
///
/// Ids that are computed or strided may take one more copy.
///
/// @param on The instance, or a Workspace.
/// @param ids An input with the group of each value: integers, bools or enums, in any order. A
///   value whose id is not a row of `results` is skipped.
/// @param values An input with a row per id. Several components are a View of rank 2, or
///   `Kokkos::Array`s. Computed values must be pure. Each is converted to the type of the results
///   before it is joined.
/// @param results Gets a row per group. It has as many components as `values`.
/// @param op Sum, Min, Max, or your own type with the const members `init(T&)` and
///   `join(T&, const T&)`. It must be associative and commutative. It joins each component by
///   itself, unless it only takes the whole `Kokkos::Array`.
/// @param options All have an effect, except `end_bit`.
template <class On, class Ids, class Values, class Results, class Op>
void group_reduce(On&& on, const Ids& ids, const Values& values, const Results& results,
                  const Op& op, const GroupOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using T = ScalarOf<ValueOf<Results>, Op>;
  static_assert(are_ids<Exec, Ids>(),
                "binnacle::group_reduce: ids must be a rank-1 View that the execution space can "
                "read, or computed(n, f), of integers, bools or enums");
  static_assert(are_values<Exec, Values> && are_results<Exec, Results>,
                "binnacle::group_reduce: values must be computed(n, f) or a View of rank 1 or 2, "
                "and results a writable one, that the execution space can reach");
  static_assert(is_operator_on<Op, T>,
                "binnacle::group_reduce: the operator needs const members init(T&) and "
                "join(T&, const T&) for the results' type");
  Call<Exec> call("group_reduce", on);
  call.require_size("values", rows_of(values), "ids", size_of(ids));
  require_components(call, values_of<T>(values), table_of<T>(results));
  require_apart(call, "results", results, "values", values, "ids", ids);
  reduce_groups<TuningOf<On>>(call, as_integers(ids), values_of<T>(values), table_of<T>(results),
                              op, options);
}

}  // namespace binnacle
