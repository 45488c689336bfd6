#pragma once

#include "binnacle/core/ids.hpp"
#include "binnacle/core/overlap.hpp"
#include "binnacle/group/detail/binner.hpp"

namespace binnacle {
namespace detail {
struct BinsAccess;
}

/// The result of bin(). Bin b holds the particles `permutation(i)` for i in
/// [offsets(b), offsets(b + 1)), in input order; the stray ones follow from `offsets(num_bins)` on.
/// The two Views are prefixes of storage that only grows, and that copies of a Bins share.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space, class Index = int>
class Bins {
  static_assert(detail::is_index<Index>, "binnacle::Bins: the index type must be an integer");

 public:
  using Indices = Kokkos::View<Index*, MemorySpace>;
  Indices permutation;
  Indices offsets;

  std::int64_t num_bins() const {
    return detail::max<std::int64_t>(detail::size_of(offsets) - 1, 0);
  }

  /// The number of particles that are not stray. Fences the instance.
  template <class On>
  std::int64_t num_kept(On&& on) const {
    static_assert(!detail::runs_on_host<detail::ExecOf<On>> ||
                      detail::is_readable_view<detail::ExecOf<On>, Indices>(),
                  "binnacle::num_kept: the execution space must be able to reach the bins");
    const detail::Call<detail::ExecOf<On>> call("num_kept", on);
    return offsets.size() == 0 ? 0
                               : static_cast<std::int64_t>(call.fetch(offsets.data() + num_bins()));
  }

  /// Makes room for n particles in `bins` bins, so that no bin() within those sizes allocates. The
  /// two Views keep their content.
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

/// Bins particles by id, stably, into the caller's Views: `offsets` has one element more than there
/// are bins. An id outside the bins is stray. Where it pays to know whether the ids are nearly
/// in order, the call finds out by itself, so the hint `nearly_sorted` makes no difference.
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

/// The same into `bins`.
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
