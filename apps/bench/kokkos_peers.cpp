#include "kokkos_peers.hpp"

#include <Kokkos_ScatterView.hpp>
#include <Kokkos_Sort.hpp>

namespace bench {
namespace {

struct BinIsId {
  int bins;
  template <class Ids>
  KOKKOS_FUNCTION int bin(const Ids& ids, int i) const {
    return static_cast<int>(ids(i));
  }
  KOKKOS_FUNCTION int max_bins() const { return bins; }
  template <class Ids, class A, class B>
  KOKKOS_FUNCTION bool operator()(const Ids& /*ids*/, const A& a, const B& b) const {
    return a < b;
  }
};

using Scatter = decltype(Kokkos::Experimental::create_scatter_view(Array<double>()));

struct ScatterAdd {
  Array<std::uint32_t> ids;
  Array<double> values;
  Scatter scatter;
  KOKKOS_FUNCTION void operator()(Size i) const { scatter.access()(ids(i)) += values(i); }
};

}  // namespace

void kokkos_sort_by_key([[maybe_unused]] const Pairs<std::uint64_t, std::uint32_t>& pairs) {
#if KOKKOS_VERSION >= 40300
  Kokkos::Experimental::sort_by_key(Exec(), pairs.keys, pairs.values);
#endif
}

Timing time_scatter_view(const Array<std::uint32_t>& ids, const Array<double>& values,
                         const Array<double>& sums) {
  Array<double> target = sums;
  Scatter scatter = Kokkos::Experimental::create_scatter_view(target);
  return {"ScatterView", time_ms([&] {
            Kokkos::deep_copy(Exec(), target, 0.0);
            scatter.reset_except(target);
            Kokkos::parallel_for("bench::scatter", Range(0, ids.size()),
                                 ScatterAdd{ids, values, scatter});
            Kokkos::Experimental::contribute(target, scatter);
          })};
}

Timing time_bin_sort(const Array<std::uint32_t>& ids, const Array<int>& offsets) {
  using Sort = Kokkos::BinSort<Array<std::uint32_t>, BinIsId, Exec::device_type, int>;
  const BinIsId bins{static_cast<int>(offsets.size()) - 1};
  Sort sort(ids, bins);
  // Its constructor allocates, and so stays outside the timed region.
  const double ms = time_ms([&] { sort.create_permute_vector(); }, [&] { sort = Sort(ids, bins); });
  require_same_bytes(offsets.data(), sort.get_bin_offsets().data(), bins.bins * sizeof(int));
  return {"BinSort", ms};
}

}  // namespace bench
