// The curve keys of morton.hpp and hilbert.hpp, taken several bits at a time from tables. A table
// that a GPU reads must have no constructor, because nvcc 12.9 then silently leaves it zero.
//
// A Hilbert key is made from the Morton key of the same cell, from the top down. At each level the
// curve turns the sub-cube below, so the lower bits of the coordinates are exchanged and mirrored.
// The sum of those turns is the state. Given the state and the next six bits of the Morton key, the
// table has those bits as they are after the turns, and the state that follows.
#pragma once

#include "binnacle/space/hilbert.hpp"

namespace binnacle::detail {

template <int D>
struct HilbertTable {
  /// A step takes two levels in 3-D, and three in 2-D.
  static constexpr int bits = 6;
  /// The number of ways to exchange and mirror the axes.
  static constexpr int states = D == 2 ? 8 : 48;
  /// Both the index and the entry have a state above their six bits. The first state is 0.
  std::uint16_t steps[states << bits];

  BINNACLE_INLINE static constexpr HilbertTable make() {
    HilbertTable table{};
    std::uint16_t levels[states << D] = {};
    fill_levels(levels);
    for (unsigned index = 0; index < states << bits; ++index) {
      unsigned state = index >> bits;
      unsigned turned = 0;
      for (int shift = bits - D; shift >= 0; shift -= D) {
        const unsigned entry = levels[state << D | (index >> shift & digit_mask)];
        turned |= (entry & digit_mask) << shift;
        state = entry >> D;
      }
      table.steps[index] = static_cast<std::uint16_t>(state << bits | turned);
    }
    return table;
  }

 private:
  static constexpr unsigned digit_mask = (1U << D) - 1;
  static constexpr int corners = 1 << D;

  /// Fills a table like `steps` for a single level. Here a state is what the turns so far make of
  /// the corners of a cube: bit c of its word for an axis is that coordinate of corner c.
  BINNACLE_INLINE static constexpr void fill_levels(std::uint16_t* levels) {
    std::uint32_t known[states] = {};
    for (int axis = 0; axis < D; ++axis) {
      for (int corner = 0; corner < corners; ++corner)
        known[0] |= (corner >> (D - 1 - axis) & 1U) << (axis * corners + corner);
    }
    for (int index = 0, count = 1; index < count << D; ++index) {
      // The level's own bit goes above those of the corners, so that turn() turns them all.
      std::uint32_t cell[D] = {};
      unsigned digit = 0;
      for (int axis = 0; axis < D; ++axis) {
        cell[axis] = known[index >> D] >> axis * corners & low_bits<std::uint32_t>(corners);
        const unsigned bit = cell[axis] >> (index & digit_mask) & 1;
        cell[axis] |= bit << corners;
        digit = 2 * digit + bit;
      }
      for (int axis = 0; axis < D; ++axis) turn(cell, axis, corners);
      std::uint32_t next = 0;
      for (int axis = 0; axis < D; ++axis)
        next |= (cell[axis] & low_bits<std::uint32_t>(corners)) << axis * corners;
      int state = 0;
      while (state < count && known[state] != next) ++state;
      if (state == count) known[count++] = next;
      levels[index] = static_cast<std::uint16_t>(state << D | digit);
    }
  }
};

/// The Hilbert key of the cell that has this Morton key.
template <int D, class Key>
BINNACLE_INLINE Key hilbert_of_morton(Key morton) {
  static constexpr HilbertTable<D> table = HilbertTable<D>::make();
  constexpr int bits = HilbertTable<D>::bits;
  constexpr unsigned mask = (1U << bits) - 1;
  Key gray = 0;
  unsigned entry = 0;
  BINNACLE_UNROLL_FULLY
  for (int shift = D * curve_bits<Key, D> - bits; shift > -bits; shift -= bits) {
    // The last step may reach below the key's lowest bit.
    const int down = max(shift, 0);
    const int up = max(-shift, 0);
    entry = table.steps[(entry & ~mask) | (static_cast<unsigned>(morton >> down) << up & mask)];
    gray |= static_cast<Key>((entry & mask) >> up) << down;
  }
  return from_gray(gray);
}

/// spread() of every number of 11 bits.
template <int D>
struct SpreadTable {
  static constexpr int bits = 11;
  std::uint32_t spread_bits[1 << bits] = {};
  constexpr SpreadTable() {
    for (unsigned x = 1; x < 1 << bits; ++x) spread_bits[x] = spread_bits[x >> 1] << D | (x & 1);
  }
};

/// The Morton key of a cell whose coordinates have no more than `curve_bits` bits.
template <class Key, int D>
BINNACLE_INLINE Key morton_of_cell(const std::uint32_t (&cell)[D]) {
#if defined(BINNACLE_ON_GPU) || defined(__SYCL_DEVICE_ONLY__)
  return interleave_bits<Key>(cell);
#else
  static constexpr SpreadTable<D> table;
  constexpr int bits = SpreadTable<D>::bits;
  Key key = 0;
  BINNACLE_UNROLL_FULLY
  for (int shift = 0; shift < curve_bits<Key, D>; shift += bits) {
    Key part = 0;
    BINNACLE_UNROLL_FULLY
    for (const std::uint32_t x : cell)
      part = 2 * part + table.spread_bits[x >> shift & low_bits<std::uint32_t>(bits)];
    key |= part << D * shift;
  }
  return key;
#endif
}

/// The Hilbert key of such a cell. In 2-D, `second` and `last` are the same coordinate.
template <class Key, int D>
BINNACLE_APART Key hilbert_of_cell(std::uint32_t first, std::uint32_t second, std::uint32_t last) {
  std::uint32_t cell[D] = {first, second};
  cell[D - 1] = last;
  return hilbert_of_morton<D>(morton_of_cell<Key>(cell));
}

}  // namespace binnacle::detail
