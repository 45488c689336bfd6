// Finds the keys that occur. Keys in a narrow range are counted in scratch, and others are sorted.
#pragma once

#include <optional>
#include <utility>

#include "binnacle/core/preconditions.hpp"
#include "binnacle/group/detail/dense_reducer.hpp"
#include "binnacle/group/detail/reduce_segments.hpp"
#include "binnacle/group/detail/reproducible.hpp"
#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/sort/detail/index_sort.hpp"
#include "binnacle/sort/runs.hpp"
#include "binnacle/team/detail/reduce_all.hpp"

namespace binnacle::detail {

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

/// Keys as the numbers of their groups.
template <class Key>
struct GroupsOfKeys {
  using value_type = int;
  IdsAbove<Key> ids;
  Span<const int> groups;
  BINNACLE_INLINE int operator()(Count i) const { return groups(ids(i)); }
};

template <class Key>
struct SelectOccupied {
  std::uint64_t low;
  const Count* dense_counts;
  int* groups;
  Key* keys;
  Count* counts;

  BINNACLE_INLINE bool chosen(Count id) const { return dense_counts[id] > 0; }
  BINNACLE_INLINE void write(Count rank, Count id) const {
    keys[rank] = KeyCodec<Key>::decode(static_cast<typename KeyCodec<Key>::Bits>(low + id));
    counts[rank] = dense_counts[id];
    groups[id] = static_cast<int>(rank);
  }
};

struct RunLengths {
  const Count* offsets;
  Count* counts;
  BINNACLE_INLINE void operator()(Count i) const { counts[i] = offsets[i + 1] - offsets[i]; }
};

/// The groups of some keys, and a reducer into them for values of type `T`. It holds the call's
/// temporaries.
template <class Tuning, class Exec, class Key, class T>
class Grouping {
  using Memory = typename Exec::memory_space;
  using Range = KeyRange<std::uint64_t>;
  using Sort = IndexSort<Tuning, Span<StoredKey<Key>>, WordSpan<std::uint64_t, 1>, false>;

 public:
  /// Ascending.
  Kokkos::View<Key*, Memory> keys;
  Kokkos::View<Count*, Memory> counts;

  /// With `exact`, there is room for a reproducible sum.
  template <class Keys>
  Grouping(Call<Exec>& call, const Keys& input, int components, const GroupOptions& options,
           bool exact)
      : call_(call), n_(size_of(input)), components_(components), options_(options), exact_(exact) {
    const int end_bit = options.end_bit == -1 ? bits_of<Key> : options.end_bit;
    call.require(0 <= end_bit && end_bit <= bits_of<Key>, "end_bit is ", options.end_bit,
                 ", but a key has ", bits_of<Key>, " bits");
    if (n_ == 0) return;
    const std::uint64_t lowest_key = end_bit < bits_of<Key> ? KeyCodec<Key>::encode(0) : 0;
    Range range{lowest_key, lowest_key + low_bits<std::uint64_t>(end_bit)};
    const bool bounded = is_dense(range);
    const bool may_be_dense = is_dense({0, 0});

    // Whether the keys are dense may be known only once they are read, so both ways get room.
    Range* ranges = nullptr;
    const Stored<Keys> stored = call.carve([&](Arena& arena) {
      const Stored<Keys> room(arena, input);
      compaction_.emplace(call.exec(), arena, max(n_, most_dense_groups()));
      ranges = arena.take<Range>(stream_teams<Tuning>(call.exec(), n_) + 1);
      if (may_be_dense) arena.overlay([&](Arena& shared) { return take_dense(shared); });
      if (!bounded) take_sparse(arena, end_bit);
      return room;
    });
    const Span<const Key> given = stored.reader(call);
    if (options.sorted) check_sorted(call, given, n_);
    if (!bounded && may_be_dense)
      range = reduce_all<Tuning, Range>(call, RangeOfKey<Key>{given}, n_, ranges);
    if (is_dense(range)) {
      find_by_counting(given, range);
    } else {
      find_by_sorting(given);
    }
  }

  Count size() const { return size_of(keys); }
  const ReproducibleSum<T>* exact_sum() const { return exact_ ? &sum_ : nullptr; }

  template <class Values, class U, class Op>
  void operator()(const Call<Exec>& call, const Values& values, const Table<U>& results,
                  const Op& op) const {
    if constexpr (has_atomics<T>) {
      if (ids_) return one_pass(GroupsOfKeys<Key>{*ids_, {groups_}})(call, values, results, op);
    }
    segments_->run(call, OffsetCursor<Span<const Count>>{{offsets_}, size()},
                   PermutedValues<Values>{values, reinterpret_cast<const Count*>(permutation_)},
                   results, op);
  }

 private:
  Count most_dense_groups() const {
    return GroupTuning<Tuning>::group_scratch_bytes / max(sizeof(Count), components_ * sizeof(T));
  }

  bool is_dense(const Range& range) const {
    return has_atomics<T> && !options_.sorted && options_.strategy != Strategy::partition &&
           range.high - range.low < static_cast<std::uint64_t>(most_dense_groups());
  }

  char* take_dense(Arena& arena) {
    dense_counts_ = arena.take<Count>(most_dense_groups());
    groups_ = arena.take<int>(most_dense_groups());
    return arrays_ = OnePassReducer<Tuning, NoScratch>::take_arrays(call_.exec(), arena, n_);
  }

  void take_sparse(Arena& arena, int end_bit) {
    segments_.emplace(call_.exec(), arena, n_, components_, ReproducibleSum<T>::bytes);
    if (options_.sorted) return;
    permutation_ = arena.take<std::uint64_t>(n_);
    const auto order = KeyOrder<StoredKey<Key>>::template of<Key>(0, end_bit, false);
    sorter_.emplace(call_.exec(), arena, n_, order, SortOptions{}, Span<StoredKey<Key>>{}, true,
                    WordSpan<std::uint64_t, 1>{permutation_});
  }

  template <class Ids>
  OnePassReducer<Tuning, Ids> one_pass(const Ids& ids) const {
    return {ids, n_, options_.strategy != Strategy::atomics, arrays_};
  }

  // Temporaries that grow with the groups lie behind the counts, and live as long: Kokkos would
  // fence every instance to free them.
  void allocate(Count groups, Count num_offsets) {
    const auto take = [&](Arena arena) {
      arena.take<Count>(groups);
      offsets_ = arena.take<Count>(num_offsets);
      if (exact_) sum_ = {arena, groups, components_};
      return arena.bytes();
    };
    keys = call_.template allocate<decltype(keys)>("keys", groups);
    const auto block =
        call_.template allocate<decltype(counts)>("counts", take(Arena()) / sizeof(Count));
    take(Arena(reinterpret_cast<char*>(block.data())));
    counts = Kokkos::subview(block, std::pair<Count, Count>(0, groups));
  }

  void find_by_counting(const Span<const Key>& given, const Range& range) {
    const auto span = static_cast<Count>(range.high - range.low + 1);
    ids_ = IdsAbove<Key>{given, range.low};
    reduce_with(call_, one_pass(*ids_), Ones<Count>{}, Table<Count>::packed(dense_counts_, span, 1),
                Sum{}, false);
    const Compaction<Tuning> compaction = compaction_->of_size(call_.exec(), span);
    SelectOccupied<Key> select{range.low, dense_counts_, groups_, nullptr, nullptr};
    allocate(compaction.count(call_, select), 0);
    select.keys = keys.data();
    select.counts = counts.data();
    compaction.write(call_, select);
  }

  void find_by_sorting(Span<const Key> given) {
    if (sorter_) {
      sorter_->run(call_, {reinterpret_cast<StoredKey<Key>*>(const_cast<Key*>(given.data))});
      given = {reinterpret_cast<const Key*>(sorter_->sorted_keys().data)};
    }
    write_runs(call_, compaction_->of_size(call_.exec(), n_), given, n_, 0, [&](Count groups) {
      allocate(groups, groups + 1);
      return std::pair(keys.data(), offsets_);
    });
    call_.for_each("counts", size(), RunLengths{offsets_, counts.data()});
  }

  const Call<Exec>& call_;
  Count n_;
  int components_;
  GroupOptions options_;
  bool exact_;
  ReproducibleSum<T> sum_;
  std::optional<Compaction<Tuning>> compaction_;

  std::optional<IdsAbove<Key>> ids_;
  Count* dense_counts_ = nullptr;
  int* groups_ = nullptr;
  char* arrays_ = nullptr;

  std::optional<Sort> sorter_;
  std::uint64_t* permutation_ = nullptr;
  Count* offsets_ = nullptr;
  std::optional<SegmentReducer<Tuning>> segments_;
};

}  // namespace binnacle::detail
