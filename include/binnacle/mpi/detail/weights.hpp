// Weights as integers, whose sums are the same however the ranks add them up.
#pragma once

#include <cmath>
#include <optional>

#include "binnacle/core/detail/floats.hpp"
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

/// The largest weight, and whether any is negative or not finite.
struct Heaviest {
  double weight;
  bool invalid;
  BINNACLE_INLINE void init(Heaviest& heaviest) const { heaviest = {0, false}; }
  BINNACLE_INLINE void join(Heaviest& heaviest, const Heaviest& other) const {
    heaviest = {max(heaviest.weight, other.weight), heaviest.invalid || other.invalid};
  }
};

template <class Reader>
struct WeightAt {
  Reader weights;
  BINNACLE_INLINE Heaviest operator()(Count i) const {
    const auto weight = static_cast<double>(weights(i));
    return {weight, !is_finite(weight) || weight < 0};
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
    if (i < n)
      total += nearest_integer(::ldexp(static_cast<double>(weights(permutation[i])), exponent));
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
    const Heaviest own = reduce_all<Tuning, Heaviest>(call, weight_at, n, totals);
    call.require(!own.invalid, "a weight on rank ", comm.rank(), " is negative or not finite");
    heaviest = own.weight;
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
