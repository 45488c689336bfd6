// Morton keys: the coordinates' bits interleaved, with x highest in each group.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "binnacle/core/numbers.hpp"

namespace binnacle {

/// The bits per axis in a curve key. In 3-D, a key of 64 bits has 21 and one of 32 bits has 10. In
/// 2-D they have 31 and 15. The top bit stays clear.
template <class Key, int D>
inline constexpr int curve_bits = (detail::bits_of<Key> - 1) / D;

namespace detail {

template <class Key>
inline constexpr bool is_curve_key = std::is_unsigned_v<Key> &&
                                     (sizeof(Key) == 4 || sizeof(Key) == 8);

/// A mask of groups of `size` bits that start `size * D` bits apart. With a size of 2 in 3-D, it is
/// ...000011000011.
template <class Key, int D>
constexpr Key spaced_groups(int size) {
  Key mask = 0;
  for (int bit = 0; bit < curve_bits<Key, D>; ++bit)
    mask |= Key{1} << (bit / size * size * D + bit % size);
  return mask;
}
template <class Key, int D, int Size>
inline constexpr Key groups_of = spaced_groups<Key, D>(Size);

/// Moves bit i to bit D * i. Each step cuts the groups of 2 * Size bits in half, and moves the
/// upper halves up.
template <class Key, int D, int Size = (sizeof(Key) == 8 ? 16 : 8)>
BINNACLE_INLINE constexpr Key spread(Key x) {
  x &= groups_of<Key, D, 2 * Size>;
  x |= x << Size * (D - 1);
  if constexpr (Size > 1) {
    return spread<Key, D, Size / 2>(x);
  } else {
    return x & groups_of<Key, D, 1>;
  }
}

template <class Key, int D>
BINNACLE_INLINE constexpr Key interleave_bits(const std::uint32_t (&cell)[D]) {
  Key key = 0;
  for (int axis = 0; axis < D; ++axis) key = key << 1 | spread<Key, D>(cell[axis]);
  return key;
}

/// Undoes spread.
template <class Key, int D, int Size = 1>
BINNACLE_INLINE constexpr Key gather(Key x) {
  x &= groups_of<Key, D, Size>;
  if constexpr (Size < curve_bits<Key, D>) {
    return gather<Key, D, 2 * Size>(x | x >> Size * (D - 1));
  } else {
    return x;
  }
}

}  // namespace detail

/// The key of a cell. Only the low `curve_bits` bits of each coordinate count.
template <class Key>
BINNACLE_INLINE constexpr Key morton_encode(std::uint32_t x, std::uint32_t y) {
  static_assert(detail::is_curve_key<Key>,
                "binnacle::morton_encode: a key is unsigned, of 32 or 64 bits");
  const std::uint32_t cell[] = {x, y};
  return detail::interleave_bits<Key>(cell);
}

template <class Key>
BINNACLE_INLINE constexpr Key morton_encode(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  static_assert(detail::is_curve_key<Key>,
                "binnacle::morton_encode: a key is unsigned, of 32 or 64 bits");
  const std::uint32_t cell[] = {x, y, z};
  return detail::interleave_bits<Key>(cell);
}

/// The cell of a key, as in `morton_decode<3>(key)`.
template <int D, class Key>
BINNACLE_INLINE constexpr Kokkos::Array<std::uint32_t, D> morton_decode(Key key) {
  static_assert(
      detail::is_curve_key<Key> && (D == 2 || D == 3),
      "binnacle::morton_decode: a key is unsigned, of 32 or 64 bits, in 2 or 3 dimensions");
  const auto low = static_cast<std::uint32_t>(detail::gather<Key, D>(key));
  const auto middle = static_cast<std::uint32_t>(detail::gather<Key, D>(key >> 1));
  if constexpr (D == 2) {
    return {{middle, low}};
  } else {
    return {{static_cast<std::uint32_t>(detail::gather<Key, D>(key >> 2)), middle, low}};
  }
}

}  // namespace binnacle
