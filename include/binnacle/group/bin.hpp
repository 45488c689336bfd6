#pragma once

#include "binnacle/core/detail/ids.hpp"
#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/group/detail/binner.hpp"

namespace binnacle {
namespace detail {
struct BinsAccess;
}

/// The result of bin(): the particles of each bin.
///
/// Bin b holds the particles `permutation(i)` for i from `offsets(b)` up to `offsets(b + 1)`, in
/// the order of the input. The stray particles, which are in no bin, come last. With 3 bins:
///
///     ids           2  0  7  2  0
///     permutation   1  4 |  | 0  3 | 2
///     offsets       0     2  2      4
///
/// Keep a Bins from step to step, since its storage only grows. Copies share that storage.
///
/// @tparam MemorySpace Where the two Views are.
/// @tparam Index An integer type that can hold the number of particles.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space, class Index = int>
class Bins {
  static_assert(detail::is_index<Index>, "binnacle::Bins: the index type must be an integer");

 public:
  /// The type of the two Views.
  using Indices = Kokkos::View<Index*, MemorySpace>;
  /// The numbers of the particles, bin by bin. permute() takes it as it is.
  Indices permutation;
  /// Where each bin begins in the permutation, and then where the stray particles begin.
  Indices offsets;

  /// The number of bins. It is 0 before the first bin().
  std::int64_t num_bins() const {
    return detail::max<std::int64_t>(detail::size_of(offsets) - 1, 0);
  }

  /// The number of particles that are not stray. It fences.
  ///
  /// @param on The instance, or a Workspace.
  template <class On>
  std::int64_t num_kept(On&& on) const {
    static_assert(!detail::runs_on_host<detail::ExecOf<On>> ||
                      detail::is_readable_view<detail::ExecOf<On>, Indices>(),
                  "binnacle::num_kept: the execution space must be able to reach the bins");
    const detail::Call<detail::ExecOf<On>> call("num_kept", on);
    return offsets.size() == 0 ? 0
                               : static_cast<std::int64_t>(call.fetch(offsets.data() + num_bins()));
  }

  /// Makes room, so that no bin() within these sizes makes this object grow. The two Views keep
  /// their content.
  ///
  /// @param on The instance, or a Workspace.
  /// @param n The most particles.
  /// @param bins The most bins.
  template <class On>
  void reserve(On&& on, std::int64_t n, std::int64_t bins) {
    const detail::Call<detail::ExecOf<On>> call("Bins::reserve", on);
    call.require(n >= 0, "the number of particles is ", n);
    detail::require_num_bins(call, bins);
    call.template require_holds<Index>("Bins", n);
    call.prefix_of(permutation_storage_, "permutation", n);
    call.prefix_of(offset_storage_, "offsets", bins + 1);
  }

 private:
  friend struct detail::BinsAccess;
  Indices permutation_storage_;
  Indices offset_storage_;
};

namespace detail {

struct BinsAccess {
  /// A copy of `bins` with Views of these sizes.
  template <class Exec, class AnyBins>
  static AnyBins resized(const Call<Exec>& call, AnyBins bins, Count n, Count num_offsets) {
    bins.permutation = call.prefix_of(bins.permutation_storage_, "permutation", n);
    bins.offsets = call.prefix_of(bins.offset_storage_, "offsets", num_offsets);
    return bins;
  }
};

template <class Tuning, class Exec, class Ids, class Permutation, class Offsets>
void bin_into(Call<Exec>& call, const Ids& ids, const Permutation& permutation,
              const Offsets& offsets, const SortOptions& options) {
  call.require(!options.descending && options.begin_bit == 0 && options.end_bit == -1,
               "takes the hints nearly_sorted and algorithm, but no direction or bit window");
  require_apart(call, "permutation", permutation, "ids", ids, "offsets", offsets);
  require_apart(call, "offsets", offsets, "ids", ids);
  const auto& integers = as_integers(ids);
  Binner<Tuning, Exec, std::decay_t<decltype(integers)>, decltype(words_of(permutation)),
         decltype(span_of(offsets))>(call, integers, size_of(offsets) - 1, options.algorithm)
      .run(words_of(permutation), span_of(offsets));
}

}  // namespace detail

/// Lists the particles bin by bin, in Views of yours. Within a bin they keep the order of the
/// input. Bins has a picture of the result.
///
/// With 32-bit indices, the workspace is 12 B per particle. The call does not fence.
///
/// @param on The instance, or a Workspace.
/// @param ids An input with the bin of each particle: integers, bools or enums. A particle whose id
///   names no bin is stray.
/// @param permutation Gets the numbers of the particles. It has as many integers as `ids`.
/// @param offsets Gets where each bin begins, and then where the stray particles begin. So its size
///   is one more than the number of bins, which must be below 2^32.
/// @param options Only the hint `algorithm` has an effect. `nearly_sorted` is not needed, because
///   the call looks at the order of the ids wherever that pays. A direction or a bit window throws.
template <class On, class Ids, class Permutation, class Offsets,
          class = std::enable_if_t<Kokkos::is_view<Permutation>::value>>
void bin(On&& on, const Ids& ids, const Permutation& permutation, const Offsets& offsets,
         const SortOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(are_ids<Exec, Ids>(),
                "binnacle::bin: ids must be a rank-1 View that the execution space can read, or "
                "computed(n, f), of integers, bools or enums");
  static_assert(are_writable_indices<Exec, Permutation>() && are_writable_indices<Exec, Offsets>(),
                "binnacle::bin: the permutation and the offsets must be writable rank-1 Views of "
                "integers that the execution space can reach");
  Call<Exec> call("bin", on);
  require_num_bins(call, size_of(offsets) - 1);
  call.require_size("permutation", permutation.size(), "ids", size_of(ids));
  call.template require_holds<ValueOf<Permutation>>("permutation", size_of(ids) - 1);
  call.template require_holds<ValueOf<Offsets>>("offsets", size_of(ids));
  bin_into<TuningOf<On>>(call, ids, permutation, offsets, options);
}

/// Lists the particles bin by bin, in a Bins. It is like the other form of bin() in all else.
///
/// @param on The instance, or a Workspace.
/// @param ids An input with the bin of each particle.
/// @param num_bins The number of bins, which must be below 2^32.
/// @param bins Gets the result, and grows if it must.
/// @param options As for the other form.
template <class On, class Ids, class MemorySpace, class Index>
void bin(On&& on, const Ids& ids, std::int64_t num_bins, Bins<MemorySpace, Index>& bins,
         const SortOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(are_ids<Exec, Ids>(),
                "binnacle::bin: ids must be a rank-1 View that the execution space can read, or "
                "computed(n, f), of integers, bools or enums");
  static_assert(are_writable_indices<Exec, decltype(bins.offsets)>(),
                "binnacle::bin: the execution space must be able to reach the bins");
  Call<Exec> call("bin", on);
  require_num_bins(call, num_bins);
  call.template require_holds<Index>("Bins", size_of(ids));
  const auto sized = BinsAccess::resized(call, bins, size_of(ids), num_bins + 1);
  bin_into<TuningOf<On>>(call, ids, sized.permutation, sized.offsets, options);
  bins = sized;
}

}  // namespace binnacle
