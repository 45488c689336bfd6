#pragma once

#include <cstdint>
#include <optional>

#include "binnacle/core/preconditions.hpp"
#include "binnacle/group/detail/dense_reducer.hpp"
#include "binnacle/group/detail/reduce_segments.hpp"
#include "binnacle/group/detail/reproducible.hpp"
#include "binnacle/sort/detail/index_sort.hpp"
#include "binnacle/sort/runs.hpp"
#include "binnacle/team/detail/reduce_all.hpp"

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

template <class Key>
struct RangeOfKey {
  Span<const Key> keys;
  BINNACLE_INLINE KeyRange<std::uint64_t> operator()(Count i) const {
    return {KeyCodec<Key>::encode(keys(i)), KeyCodec<Key>::encode(keys(i))};
  }
};

/// Keys as dense ids, counted from the key whose encoded form is `low`.
template <class Key>
struct IdsAbove {
  using value_type = std::uint64_t;
  Span<const Key> keys;
  std::uint64_t low;
  BINNACLE_INLINE std::uint64_t operator()(Count i) const {
    return KeyCodec<Key>::encode(keys(i)) - low;
  }
};

template <class Key, class T>
struct SelectOccupied {
  std::uint64_t low;
  const Count* dense_counts;
  Table<T> dense;
  Key* keys;
  Count* counts;
  Table<T> results;

  BINNACLE_INLINE bool chosen(Count id) const { return dense_counts[id] > 0; }
  BINNACLE_INLINE void write(Count rank, Count id) const {
    keys[rank] = KeyCodec<Key>::decode(static_cast<typename KeyCodec<Key>::Bits>(low + id));
    counts[rank] = dense_counts[id];
    for (int c = 0; c < dense.components; ++c) results(rank, c) = dense(id, c);
  }
};

struct RunLengths {
  const Count* offsets;
  Count* counts;
  BINNACLE_INLINE void operator()(Count i) const { counts[i] = offsets[i + 1] - offsets[i]; }
};

template <class Tuning, class Exec, class Result, class Values, class Op>
class GroupBy {
  using Key = ValueOf<decltype(Result::keys)>;
  using T = typename Values::Scalar;
  using Range = KeyRange<std::uint64_t>;
  using Sort = IndexSort<Tuning, Span<StoredKey<Key>>, WordSpan<std::uint64_t, 1>>;

 public:
  GroupBy(Call<Exec>& call, Count n, const Values& values, const Op& op,
          const GroupOptions& options)
      : call_(call),
        n_(n),
        values_(values),
        op_(op),
        options_(options),
        components_(components_of(values)),
        exact_(wants_fixed_point<T, Op>(call, options.reproducible, n)) {}

  template <class Keys>
  Result run(const Keys& input) {
    const int end_bit = options_.end_bit == -1 ? bits_of<Key> : options_.end_bit;
    call_.require(0 <= end_bit && end_bit <= bits_of<Key>, "end_bit is ", options_.end_bit,
                  ", but a key has ", bits_of<Key>, " bits");
    if (n_ == 0) return allocate(0);
    const std::uint64_t lowest_key = end_bit < bits_of<Key> ? KeyCodec<Key>::encode(0) : 0;
    Range range{lowest_key, lowest_key + low_bits<std::uint64_t>(end_bit)};
    const bool bounded = is_dense(range);
    const bool may_be_dense = is_dense({0, 0});

    // Whether the keys are dense may be known only once they are read, so both ways get room.
    Range* ranges = nullptr;
    const Stored<Keys> stored = call_.carve([&](Arena& arena) {
      const Stored<Keys> keys(arena, input);
      compaction_.emplace(call_.exec(), arena, max(n_, most_dense_groups()));
      ranges = arena.take<Range>(stream_teams<Tuning>(call_.exec(), n_) + 1);
      if (may_be_dense) arena.overlay([&](Arena& shared) { return take_dense(shared); });
      if (!bounded) take_sparse(arena, end_bit);
      return keys;
    });
    const Span<const Key> keys = stored.reader(call_);
    if (options_.sorted) check_sorted(call_, keys, n_);
    if (!bounded && may_be_dense)
      range = reduce_all<Tuning>(call_, RangeOfKey<Key>{keys}, n_, ranges);
    if constexpr (has_atomics<T>) {
      if (is_dense(range)) return by_array(keys, range);
    }
    return by_sorting(keys);
  }

 private:
  Count most_dense_groups() const {
    return Tuning::group_scratch_bytes / max(sizeof(Count), components_ * sizeof(T));
  }

  bool is_dense(const Range& range) const {
    return has_atomics<T> && !options_.sorted && options_.strategy != Strategy::partition &&
           range.high - range.low < static_cast<std::uint64_t>(most_dense_groups());
  }

  char* take_dense(Arena& arena) {
    dense_counts_ = arena.take<Count>(most_dense_groups());
    dense_results_ = arena.take<T>(most_dense_groups() * components_);
    return arrays_ = OnePassReducer<Tuning, NoScratch>::take_arrays(call_.exec(), arena, n_);
  }

  void take_sparse(Arena& arena, int end_bit) {
    segments_.emplace(call_.exec(), arena, n_, components_, max(sizeof(T), ReproducibleSum::bytes));
    if (options_.sorted) return;
    permutation_ = arena.take<std::uint64_t>(n_);
    const auto order = KeyOrder<StoredKey<Key>>::template of<Key>(0, end_bit, false);
    sorter_.emplace(call_.exec(), arena, n_, order, SortOptions{}, Span<StoredKey<Key>>{},
                    KeyUse::read, WordSpan<std::uint64_t, 1>{permutation_});
  }

  Result allocate(Count groups, const decltype(Result::keys)& keys = {}) const {
    Result result;
    result.keys = keys.data() != nullptr
                      ? keys
                      : call_.template allocate<decltype(Result::keys)>("keys", groups);
    result.counts = call_.template allocate<decltype(Result::counts)>("counts", groups);
    if constexpr (rank_of<decltype(Result::results)>() == 2) {
      result.results =
          call_.template allocate<decltype(Result::results)>("results", groups, components_);
    } else {
      result.results = call_.template allocate<decltype(Result::results)>("results", groups);
    }
    return result;
  }

  // The integers of a reproducible sum grow with the results, and like them are allocated here.
  template <class Reducer, class Given>
  void reduce(const Reducer& reducer, const Given& values, const Table<T>& results) const {
    if (!exact_) return reduce_with(call_, reducer, values, results, op_, false);
    Workspace<Exec> own(call_.exec());
    const auto sum = call_.carve(
        [&](Arena& arena) { return ReproducibleSum(arena, results.rows, components_); }, own);
    reduce_with(call_, reducer, &sum, values, results, op_, false);
  }

  Result by_array(const Span<const Key>& keys, const Range& range) const {
    const auto groups = static_cast<Count>(range.high - range.low + 1);
    const OnePassReducer<Tuning, IdsAbove<Key>> reducer{
        {keys, range.low}, n_, options_.strategy != Strategy::atomics, arrays_};
    SelectOccupied<Key, T> select{
        range.low, dense_counts_, Table<T>::packed(dense_results_, groups, components_),
        nullptr,   nullptr,       {}};
    reduce(reducer, values_, select.dense);
    reduce_with(call_, reducer, Ones<Count>{}, Table<Count>::packed(dense_counts_, groups, 1),
                Sum{}, false);

    const Compaction<Tuning> compaction = compaction_->of_size(call_.exec(), groups);
    Result result = allocate(compaction.count(call_, select));
    select.keys = result.keys.data();
    select.counts = result.counts.data();
    select.results = table_of<T>(result.results);
    compaction.write(call_, select);
    return result;
  }

  Result by_sorting(Span<const Key> keys) const {
    if (sorter_) {
      sorter_->run(call_, {reinterpret_cast<StoredKey<Key>*>(const_cast<Key*>(keys.data))});
      keys = {reinterpret_cast<const Key*>(sorter_->sorted_keys().data)};
    }
    const auto found = find_runs(call_, compaction_->of_size(call_.exec(), n_), keys, n_, 0);
    const Count groups = size_of(found.keys);
    Result result = allocate(groups, found.keys);
    call_.for_each("counts", groups, RunLengths{found.offsets.data(), result.counts.data()});
    const OffsetCursor<Span<const Count>> cursor{{found.offsets.data()}, groups};
    reduce(segments_->along(cursor),
           PermutedValues<Values>{values_, reinterpret_cast<const Count*>(permutation_)},
           table_of<T>(result.results));
    fence(call_.exec(), call_.label("offsets"));  // which are freed here
    return result;
  }

  Call<Exec>& call_;
  Count n_;
  Values values_;
  Op op_;
  GroupOptions options_;
  int components_;
  bool exact_;
  Count* dense_counts_ = nullptr;
  T* dense_results_ = nullptr;
  char* arrays_ = nullptr;
  std::uint64_t* permutation_ = nullptr;
  std::optional<Compaction<Tuning>> compaction_;
  std::optional<SegmentReducer<Tuning>> segments_;
  std::optional<Sort> sorter_;
};

}  // namespace detail

/// Groups the values by integer keys of any range, and returns the Groups that occur. Keys in a
/// narrow range are reduced in scratch, and others are sorted. Fences the instance.
template <class On, class Keys, class Values, class Op>
auto group_by(On&& on, const Keys& keys, const Values& values, const Op& op,
              const GroupOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Value = ValueOf<Values>;
  using T = ScalarOf<Value, Op>;
  static_assert(is_input<Exec, Keys> && is_index<ValueOf<Keys>>,
                "binnacle::group_by: keys must be a rank-1 View that the execution space can read, "
                "or computed, of integers");
  static_assert(are_values<Exec, Values>,
                "binnacle::group_by: values must be computed, or a View of rank 1 or 2 that the "
                "execution space can read");
  static_assert(is_operator_on<Op, T>,
                "binnacle::group_by: the operator needs const members init(T&) and "
                "join(T&, const T&) for the values' type");
  using Result = Groups<ValueOf<Keys>, std::conditional_t<rank_of<Values>() == 2, Value**, Value*>,
                        typename Exec::memory_space>;
  Call<Exec> call("group_by", on);
  call.require_size("values", rows_of(values), "keys", size_of(keys));
  return GroupBy<TuningOf<On>, Exec, Result, decltype(values_of<T>(values)), Op>(
             call, size_of(keys), values_of<T>(values), op, options)
      .run(keys);
}

}  // namespace binnacle
