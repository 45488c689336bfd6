#pragma once

namespace binnacle::mpi {

/// Every particle weighs the same.
struct EqualWeights {};

/// How a sort divides the particles among the ranks. By default their numbers differ by at most
/// one, and the lower ranks get the larger number.
template <class Weights = EqualWeights>
struct Balance {
  /// A View or a computed input with each particle's cost, finite and not negative. A rank then
  /// gets its share of the total to within the largest weight. Weights are rounded to 2^-b of the
  /// largest, where b is 61 less the bits of the number of particles.
  Weights weights{};
  /// This rank's share, in proportion to the others'. With 0, the rank gets no particle.
  double share = 1;
  /// Moves each boundary to the nearer end of the run of equal keys that it falls in. Keys are
  /// equal if the bits that are sorted are.
  bool keep_equal_keys_together = false;
};

template <class Weights>
Balance(Weights) -> Balance<Weights>;

}  // namespace binnacle::mpi
