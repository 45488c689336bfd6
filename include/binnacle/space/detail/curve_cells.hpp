#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "binnacle/space/curve_keys.hpp"

namespace binnacle::detail {

/// The cells of one level of a curve, for code that learns the dimension at run time. A cell's
/// key is the top `dimension * level` bits of the 64-bit curve keys of its points.
struct CurveCells {
  using Key = std::uint64_t;

  Box<3> box;
  int dimension = 3;  ///< 2 or 3; the box's later axes are not used
  Curve curve = Curve::morton;
  int level = 0;

  BINNACLE_INLINE int finest_level() const {
    return dimension == 2 ? curve_bits<Key, 2> : curve_bits<Key, 3>;
  }

  /// How many low bits of a point's curve key are not part of its cell's key.
  BINNACLE_INLINE int shift() const { return dimension * (finest_level() - level); }

  /// The key of the cell that holds a finite point.
  Key key_of(const double* point) const {
    const auto at = [&](int axis) { return box.quantise(axis, point[axis], finest_level()); };
    const auto encode = [&](auto... cell) {
      return curve == Curve::hilbert ? hilbert_encode<Key>(cell...) : morton_encode<Key>(cell...);
    };
    return (dimension == 2 ? encode(at(0), at(1)) : encode(at(0), at(1), at(2))) >> shift();
  }

  /// Which of the 2^level cells along `axis` has this key.
  BINNACLE_INLINE std::uint32_t coordinate_of(Key key, int axis) const {
    const std::uint32_t finest =
        dimension == 2 ? decode<2>(key << shift())[axis] : decode<3>(key << shift())[axis];
    return finest >> (finest_level() - level);
  }

  /// The middle of cell number `coordinate` of the 2^bits along `axis`.
  BINNACLE_INLINE double middle(int axis, std::uint32_t coordinate, int bits) const {
    return box.lower[axis] + ::ldexp(coordinate + 0.5, -bits) * (box.upper[axis] - box.lower[axis]);
  }

  BINNACLE_INLINE double center_of(Key key, int axis) const {
    return middle(axis, coordinate_of(key, axis), level);
  }

  std::array<double, 3> center_of(Key key) const {
    std::array<double, 3> center{};
    for (int axis = 0; axis < dimension; ++axis) center[axis] = center_of(key, axis);
    return center;
  }

  /// The volume of one cell. An axis of zero extent is left out.
  double volume() const {
    double volume = 1;
    for (int axis = 0; axis < dimension; ++axis) {
      const double extent = box.upper[axis] - box.lower[axis];
      if (extent > 0) volume *= std::ldexp(extent, -level);
    }
    return volume;
  }

 private:
  template <int D>
  BINNACLE_INLINE Kokkos::Array<std::uint32_t, D> decode(Key key) const {
    return curve == Curve::hilbert ? hilbert_decode<D>(key) : morton_decode<D>(key);
  }
};

}  // namespace binnacle::detail
