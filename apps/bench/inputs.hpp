// The inputs of the cases. All are seeded, and made on the device.
#pragma once

#include "../common/models.hpp"
#include "binnacle/space/box.hpp"
#include "peers.hpp"

namespace bench {

using Positions = Kokkos::View<double* [3], Kokkos::LayoutLeft, Exec::memory_space>;

/// Uniform random words of `bits` bits.
struct RandomBits {
  int bits;
  std::uint64_t seed = 1;
  KOKKOS_FUNCTION std::uint64_t operator()(Size i) const {
    return models::Random(seed, i).bits() >> (64 - bits);
  }
};

/// Uniform in [0, 1).
struct RandomReal {
  std::uint64_t seed = 2;
  KOKKOS_FUNCTION double operator()(Size i) const { return models::Random(seed, i).uniform(); }
};

struct Identity {
  KOKKOS_FUNCTION Size operator()(Size i) const { return i; }
};

Positions positions_of(models::Model model, Size n);
binnacle::Box<3> box_of(models::Model model);
/// 63-bit Morton keys of a model's particles, in random order.
Array<std::uint64_t> morton_keys(models::Model model, Size n);

/// The keys in order, with the positions that they had. Sorted by the peer.
Pairs<std::uint32_t, std::uint32_t> sorted_pairs(const Array<std::uint32_t>& keys);
/// Uniform random ids of `bits` bits, ascending.
Array<std::uint32_t> sorted_ids(Size n, int bits);
Array<std::uint32_t> random_permutation(Size n);

}  // namespace bench
