// Reducers for dense ids in any order, and the choice among them.
#pragma once

#include "binnacle/group/detail/clamped_ids.hpp"
#include "binnacle/group/detail/reduce_by_atomics.hpp"
#include "binnacle/group/detail/tuning.hpp"
#include "binnacle/group/options.hpp"
#include "binnacle/partition/detail/partition.hpp"
#include "binnacle/team/detail/probe.hpp"

namespace binnacle::detail {

template <class Tuning, class Exec, class Ids, class Values, class T, class Op>
void reduce_by_atomics(const Call<Exec>& call, const Ids& ids, const Values& values, Count n,
                       const Table<T>& results, const Op& op, int ordered_shift = -1) {
  // On a GPU, short shares keep the teams that run together close, in the input and in the results.
  const Count teams = Tuning::for_host ? stream_teams<Tuning>(call.exec(), n)
                                       : ceil_div(n, GroupTuning<Tuning>::atomics_share);
  call.teams("atomics", teams,
             ReduceByAtomics<Tuning, Ids, Values, Op>{ids, values, op, n, results, ordered_shift});
}

/// Reduces in one launch: in scratch where the groups fit, and else by atomics.
template <class Tuning, class Ids>
struct OnePassReducer {
  /// Holds a host team's array of any type, flags included.
  static constexpr Count array_bytes = GroupTuning<Tuning>::group_scratch_bytes / 16 * 17 + 256;
  Ids ids;
  Count n;
  bool allow_scratch;
  char* arrays;

  /// A lone host thread needs no array of its own.
  template <class Exec>
  static char* take_arrays(const Exec& exec, Arena& arena, Count n) {
    const Count teams = stream_teams<Tuning>(exec, n);
    return arena.take<char>(Tuning::for_host && teams > 1 ? teams * array_bytes : 0);
  }

  template <class Exec, class Values, class T, class Op>
  void operator()(const Call<Exec>& call, const Values& values, const Table<T>& results,
                  const Op& op) const {
    using Kernel = ReduceInScratch<Tuning, Ids, Values, Op>;
    using Array = typename Kernel::Reduce::Scratch;
    static_assert(sizeof(Array) <= array_bytes);
    const Count teams = stream_teams<Tuning>(call.exec(), n);
    const int part_size = Kernel::part_size_for(values, results.rows);
    const int parts = part_size == 0 ? 0 : ceil_div(results.components, part_size);
    if (allow_scratch && (parts == 1 || (parts > 1 && is_repeatable<Ids>)) &&
        (!Tuning::for_host || teams > 1)) {
      const Count shares = min(teams, max<Count>(1, Tuning::wave(call.exec()) / parts));
      call.teams("scratch", parts == 1 ? teams : shares * parts,
                 Kernel{ids, values, op, n, results, reinterpret_cast<Array*>(arrays), part_size});
    } else {
      reduce_by_atomics<Tuning>(call, ids, values, n, results, op);
    }
  }
};

/// Copies ids and values into buckets by the top bits of the id.
template <class Ids, class Values>
struct BucketByIdPolicy : PolicyDefaults {
  using Digits = WindowDigits<std::uint32_t>;
  struct AnyMove {
    using Key = std::uint32_t;
    using Word = typename Values::Scalar;
    ClampedIds<Ids> ids;
    Values values;
    Span<Key> ids_to;
    Table<Word> values_to;

    BINNACLE_INLINE int words() const { return components_of(values); }
    BINNACLE_INLINE static bool writes_keys() { return true; }
    BINNACLE_INLINE Key key(Count i) const { return ids(i); }
    BINNACLE_INLINE Word value(Count i, int word) const { return component_of(values, i, word); }
    BINNACLE_INLINE Key& key_to(Count i) const { return ids_to(i); }
    BINNACLE_INLINE Word& value_to(Count i, int word) const { return values_to(i, word); }
  };

  AnyMove reads_and_writes;
  Digits top_bits;

  BINNACLE_INLINE const AnyMove& move() const { return reads_and_writes; }
  BINNACLE_INLINE auto keys() const { return reads_and_writes.ids; }
  BINNACLE_INLINE Digits digits(int /*fan*/, Count /*first_column*/) const { return top_bits; }
};

/// For results that outgrow the cache. The rows are partitioned by the top bits of their id. The
/// atomics of one bucket then touch only a part of the results, which fits the cache.
template <class Tuning, class T>
class PartitionReducer {
 public:
  template <class Exec>
  PartitionReducer(const Exec& exec, Arena& arena, Count n, int components)
      : scattered_(arena.take<Flag>(1)),
        ids_{arena.take<std::uint32_t>(n)},
        values_{arena.take<T>(n * components), n, components, 1, n},
        partition_(exec, arena, n) {}

  /// The ids are stored. With `probe`, ids that are already near their neighbours stay in place.
  template <class Exec, class Ids, class Values, class Op>
  void run(const Call<Exec>& call, const Ids& ids, const Values& values, const Table<T>& results,
           const Op& op, bool probe) const {
    const Count n = partition_.n;
    if (probe) {
      probe_jumps<Tuning>(call, ids, n, scattered_);
      reduce_by_atomics<Tuning>(call.when(scattered_, false), ids, values, n, results, op);
    }
    const auto part = call.when(probe ? scattered_ : nullptr);
    const int shift = max(0, bit_width(results.rows) - GroupTuning<Tuning>::bucket_by_id_bits);
    const BucketByIdPolicy<Ids, Values> policy{{},
                                               {{ids, results.rows}, values, ids_, values_},
                                               {{shift, GroupTuning<Tuning>::bucket_by_id_bits}}};
    partition_.open(part, static_cast<int>(results.rows >> shift) + 1);
    partition_.run(part, policy, StoredKeys{});
    reduce_by_atomics<Tuning>(part, ids_, RowValues<T, T>{values_}, n, results, op, shift);
  }

 private:
  Flag* scattered_;
  Span<std::uint32_t> ids_;
  Table<T> values_;
  ArrayPartition<Tuning, typename PartitionTuning<Tuning>::template PassShape<8>> partition_;
};

}  // namespace binnacle::detail
