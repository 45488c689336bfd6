// A policy tells the kernels of partition.hpp what to partition. It has these members:
//
//   AnyMove, move()             the reads and writes of the scatter, such as a Move in buffers.hpp
//   keys()                      the keys that are counted, as a function of the position
//   Digits                      a digit function, such as WindowDigits in tile_scatter.hpp
//   digits(fan, first_column)   the digit function of one segment
//
// It also has the hooks below, for which it can inherit defaults.
#pragma once

#include "binnacle/partition/detail/partition_tables.hpp"
#include "binnacle/partition/detail/seen_bits.hpp"

namespace binnacle::detail {

struct PolicyDefaults {
  /// Whether the count has anything to do, and whether the scatter has. Both are asked on the
  /// device.
  BINNACLE_INLINE static bool counts() { return true; }
  BINNACLE_INLINE static bool scatters() { return true; }
  /// Whether a GPU ever writes a tile by position, and whether it does so in a segment with this
  /// fan. tile_scatter.hpp explains the two ways to write.
  static constexpr bool may_write_by_position = false;
  BINNACLE_INLINE static bool writes_by_position(int /*fan*/) { return false; }
  /// Sees every key that is counted. `seen` belongs to the calling thread.
  template <class Key>
  BINNACLE_INLINE static void saw(SeenBits& /*seen*/, Key /*key*/) {}
  /// Collective. Gets each thread's `seen` once the team has counted a chunk.
  template <class Shape, class Team, class Scratch>
  BINNACLE_INLINE static void report(const Team&, Scratch&, const SeenBits&) {}
  /// Called by one thread for each bucket, once the count has found its range.
  BINNACLE_INLINE static void bucket(const Segment&, int /*digit*/, Count /*begin*/,
                                     Count /*size*/) {}
};

}  // namespace binnacle::detail
