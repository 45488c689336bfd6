// Each particle's rank in its bin, and the order that follows from it.
#pragma once

#include "binnacle/group/bin.hpp"
#include "binnacle/sort/detail/index_sort.hpp"

namespace binnacle {
namespace detail {

/// The rank of the particle at a position of the binned order. The strays form one more bin.
template <class Index>
struct RankAt {
  Span<Index> offsets;
  Count num_bins;
  BINNACLE_INLINE Count operator()(Count i) const {
    const Count next = first_where<Count>(
        1, num_bins + 1, [&](Count b) { return static_cast<Count>(offsets(b)) > i; });
    return i - static_cast<Count>(offsets(next - 1));
  }
};

template <class Index, class Ranks>
struct WriteRanks {
  RankAt<Index> rank_at;
  Span<Index> permutation;
  Ranks ranks;
  BINNACLE_INLINE void operator()(Count i) const {
    ranks(permutation(i)) = static_cast<typename Ranks::value_type>(rank_at(i));
  }
};

template <class Index, class Key>
struct RankOrLast {
  RankAt<Index> rank_at;
  Count n;
  BINNACLE_INLINE Key operator()(Count i) const {
    return static_cast<Key>(i < static_cast<Count>(rank_at.offsets(rank_at.num_bins)) ? rank_at(i)
                                                                                      : n);
  }
};

template <class Index, class Permutation>
struct Compose {
  Span<Index> first;
  Permutation second;
  BINNACLE_INLINE void operator()(Count i) const {
    second(i) = static_cast<typename Permutation::value_type>(first(second(i)));
  }
};

}  // namespace detail

/// Finds each particle's rank, which is the number of particles before it in its bin. The stray
/// particles are ranked among themselves. With 3 bins:
///
///     ids     2  0  7  2  0
///     ranks   0  0  0  1  1
///
/// The call takes no workspace, and does not fence.
///
/// @param on The instance, or a Workspace.
/// @param bins The result of bin().
/// @param ranks Gets an integer per particle, in the order of the ids that bin() was given.
template <class On, class MemorySpace, class Index, class Ranks>
void bin_ranks(On&& on, const Bins<MemorySpace, Index>& bins, const Ranks& ranks) {
  using namespace detail;
  static_assert(are_writable_indices<ExecOf<On>, Ranks>() &&
                    are_readable_indices<ExecOf<On>, decltype(bins.offsets)>(),
                "binnacle::bin_ranks: ranks must be a writable rank-1 View of integers, and the "
                "execution space must be able to reach it and the bins");
  const Call<ExecOf<On>> call("bin_ranks", on);
  const Count n = size_of(bins.permutation);
  call.require_size("ranks", ranks.size(), "the bins' permutation", n);
  call.template require_holds<ValueOf<Ranks>>("ranks", n - 1);
  require_apart(call, "ranks", ranks, "the bins' permutation", bins.permutation,
                "the bins' offsets", bins.offsets);
  call.for_each(
      "ranks", n,
      WriteRanks<Index, decltype(span_of(ranks))>{
          {span_of(bins.offsets), bins.num_bins()}, span_of(bins.permutation), span_of(ranks)});
}

/// Lists the first particle of every bin, then the second of every bin, and so on. The stray
/// particles come last. Adjacent particles in this order rarely share a bin, which suits a deposit
/// by atomics. With 3 bins:
///
///     ids           2  0  7  2  0
///     permutation   1  0 | 4  3 | 2
///
/// With 32-bit indices, the workspace is 12 B per particle. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param bins The result of bin().
/// @param permutation Gets the numbers of the particles. It has as many integers as
///   `bins.permutation`.
template <class On, class MemorySpace, class Index, class Permutation>
void interleave(On&& on, const Bins<MemorySpace, Index>& bins, const Permutation& permutation) {
  using namespace detail;
  static_assert(are_writable_indices<ExecOf<On>, Permutation>() &&
                    are_readable_indices<ExecOf<On>, decltype(bins.offsets)>(),
                "binnacle::interleave: the permutation must be a writable rank-1 View of integers, "
                "and the execution space must be able to reach it and the bins");
  Call<ExecOf<On>> call("interleave", on);
  const Count n = size_of(bins.permutation);
  call.require_size("permutation", permutation.size(), "the bins' permutation", n);
  call.template require_holds<ValueOf<Permutation>>("permutation", n - 1);
  require_apart(call, "permutation", permutation, "the bins' own", bins.permutation,
                "the bins' offsets", bins.offsets);
  if (n == 0) return;

  using Key = std::conditional_t<(sizeof(Index) > 4), std::uint64_t, std::uint32_t>;
  const RankOrLast<Index, Key> rank{{span_of(bins.offsets), bins.num_bins()}, n};
  SortOptions options;
  options.end_bit = bit_width(n);
  sort_positions<TuningOf<On>, false>(call, computed(n, rank), nullptr, words_of(permutation),
                                      options);
  call.for_each("compose", n,
                Compose<Index, decltype(span_of(permutation))>{span_of(bins.permutation),
                                                               span_of(permutation)});
}

}  // namespace binnacle
