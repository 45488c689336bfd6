// Particle distributions for snapshots and benchmarks. Only correctly rounded operations are used,
// so without fused multiply-adds a particle has the same bits on every back end.
#pragma once

#include <Kokkos_Core.hpp>

#include <cmath>
#include <cstdint>

namespace models {

enum class Model {
  plummer,  ///< a sphere about 0 in equilibrium (G = M = radius = 1), cut at `plummer_cut`
  uniform,  ///< the periodic unit cube
  clumps    ///< the periodic unit cube, with Plummer clumps of power-law sizes over a background
};

constexpr double plummer_cut = 50;
constexpr int num_clumps = 1000;
constexpr double background_share = 0.2;

using Vector = Kokkos::Array<double, 3>;

struct Particle {
  Vector position;
  Vector velocity;
};

/// SplitMix64, started at a point that depends on the seed and the stream.
class Random {
 public:
  KOKKOS_FUNCTION Random(std::uint64_t seed, std::uint64_t stream)
      : state_(mix(mix(seed + step) + stream * step)) {}

  KOKKOS_FUNCTION std::uint64_t bits() { return mix(state_ += step); }

  /// In [0, 1).
  KOKKOS_FUNCTION double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(bits() >> 11)) * 0x1p-53;
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;

  KOKKOS_FUNCTION static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

/// A vector of the given length in a uniformly random direction, by Marsaglia's method.
KOKKOS_INLINE_FUNCTION Vector on_sphere(Random& random, double length) {
  for (;;) {
    const double u = 2 * random.uniform() - 1;
    const double v = 2 * random.uniform() - 1;
    const double s = u * u + v * v;
    if (s >= 1) continue;
    const double ring = 2 * length * std::sqrt(1 - s);
    return {{u * ring, v * ring, length * (1 - 2 * s)}};
  }
}

namespace detail {

KOKKOS_INLINE_FUNCTION Particle plummer(Random& random) {
  // The mass within r is u^3 for u = r / sqrt(1 + r^2), and the largest of three draws has that
  // distribution.
  double u = 0;
  for (int draw = 0; draw < 3; ++draw) {
    const double next = random.uniform();
    u = next > u ? next : u;
  }
  u *= plummer_cut / std::sqrt(1 + plummer_cut * plummer_cut);
  const double potential = std::sqrt(1 - u * u);
  const Vector position = on_sphere(random, u / potential);

  // The speed over the escape speed has density q^2 (1 - q^2)^(7/2), which stays below 0.093.
  for (;;) {
    const double q = random.uniform();
    const double rest = 1 - q * q;
    if (0.093 * random.uniform() < q * q * rest * rest * rest * std::sqrt(rest)) {
      return {position, on_sphere(random, q * std::sqrt(2 * potential))};
    }
  }
}

KOKKOS_INLINE_FUNCTION Particle uniform(Random& random) {
  Particle result{};
  for (int axis = 0; axis < 3; ++axis) result.position[axis] = random.uniform();
  for (int axis = 0; axis < 3; ++axis) result.velocity[axis] = 2 * random.uniform() - 1;
  return result;
}

/// Clump k has members in proportion to k^(-2/3), and a radius in proportion to k^(-1/4).
KOKKOS_INLINE_FUNCTION Particle clump_member(std::uint64_t seed, Random& random) {
  const double u = random.uniform();
  const auto clump = static_cast<std::uint64_t>(u * u * u * num_clumps);
  const double size = 1 / std::sqrt(std::sqrt(static_cast<double>(clump + 1)));
  constexpr double largest_radius = 0.01;

  Random of_clump(seed, ~clump);
  Particle result = uniform(of_clump);
  const Particle member = plummer(random);
  for (int axis = 0; axis < 3; ++axis) {
    const double x = result.position[axis] + largest_radius * size * member.position[axis];
    const double wrapped = x - std::floor(x);
    result.position[axis] = wrapped < 1 ? wrapped : 0;
    result.velocity[axis] += size * member.velocity[axis];
  }
  return result;
}

}  // namespace detail

/// Particle `index` of a model. Particles are independent, so their order is random in space.
KOKKOS_INLINE_FUNCTION Particle particle(Model model, std::uint64_t seed, std::uint64_t index) {
  Random random(seed, index);
  if (model == Model::plummer) return detail::plummer(random);
  if (model == Model::clumps && random.uniform() >= background_share) {
    return detail::clump_member(seed, random);
  }
  return detail::uniform(random);
}

}  // namespace models
