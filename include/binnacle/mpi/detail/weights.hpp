// Weights as integers, whose sums are the same however the ranks add them up.
#pragma once

#include <cmath>
#include <optional>

#include "binnacle/core/span.hpp"
#include "binnacle/mpi/balance.hpp"
#include "binnacle/mpi/detail/collectives.hpp"
#include "binnacle/team/detail/reduce_all.hpp"

namespace binnacle::detail {

template <class Weights>
inline constexpr bool is_weighted = !std::is_same_v<Weights, mpi::EqualWeights>;

template <class Exec, class Weights>
constexpr bool are_weights() {
  if constexpr (is_weighted<Weights>) {
    return is_input<Exec, Weights> && std::is_arithmetic_v<ValueOf<Weights>>;
  } else {
    return true;
  }
}

/// The largest weight, or infinity if one is not valid.
struct Heaviest {
  double weight;
  BINNACLE_INLINE void init(Heaviest& heaviest) const { heaviest.weight = 0; }
  BINNACLE_INLINE void join(Heaviest& heaviest, const Heaviest& other) const {
    heaviest.weight = max(heaviest.weight, other.weight);
  }
};

template <class Reader>
struct WeightAt {
  Reader weights;
  BINNACLE_INLINE Heaviest operator()(Count i) const {
    const auto weight = static_cast<double>(weights(i));
    return {weight >= 0 ? weight : infinity<double>};
  }
};

/// Sets `before[i]`, for i up to n, to the total of the first i weights in sorted order.
template <class Reader, class Index>
struct AddUpWeights {
  using value_type = Count;
  Reader weights;
  const Index* permutation;
  Count n;
  int exponent;
  Count* before;

  BINNACLE_INLINE void operator()(Count i, Count& total, bool last) const {
    if (last) before[i] = total;
    if (i < n) total += ::llrint(::ldexp(static_cast<double>(weights(permutation[i])), exponent));
  }
};

/// Collective. The power of two by which the weights are scaled, or none if all are 0.
template <class Tuning, class Exec, class Weights>
std::optional<int> weight_exponent(Call<Exec>& call, const mpi::Communicator& comm,
                                   const Weights& weights, Count n) {
  double heaviest = 0;
  comm.together([&] {
    call.require_size("weights", weights.size(), "the input", n);
    auto* totals = call.carve([&](Arena& arena) {
      return arena.take<Heaviest>(stream_teams<Tuning>(call.exec(), n) + 1);
    });
    const WeightAt<decltype(reader_of(weights))> weight_at{reader_of(weights)};
    heaviest = reduce_all<Tuning>(call, weight_at, n, totals).weight;
    call.require(std::isfinite(heaviest), "a weight on rank ", comm.rank(),
                 " is negative or not finite");
  });
  MPI_Allreduce(MPI_IN_PLACE, &heaviest, 1, MPI_DOUBLE, MPI_MAX, comm.get());
  if (heaviest == 0) return std::nullopt;
  return 61 - bit_width(all_reduce(comm, {n}, MPI_SUM)[0]) - std::ilogb(heaviest);
}

template <class Exec, class Weights, class Index>
void add_up_weights(const Call<Exec>& call, const Weights& weights, const Index* permutation,
                    int exponent, Count* before) {
  const Count n = size_of(weights);
  Kokkos::parallel_scan(call.label("weights"),
                        Kokkos::RangePolicy<Exec, Kokkos::IndexType<Count>>(call.exec(), 0, n + 1),
                        AddUpWeights<decltype(reader_of(weights)), Index>{
                            reader_of(weights), permutation, n, exponent, before});
}

}  // namespace binnacle::detail
