#pragma once

#include "binnacle/partition/detail/partition_tables.hpp"
#include "binnacle/partition/detail/seen_bits.hpp"

namespace binnacle::detail {

/// The hooks of a pass that needs none.
struct PolicyDefaults {
  BINNACLE_INLINE static bool counts() { return true; }
  BINNACLE_INLINE static bool scatters() { return true; }
  template <class Key>
  BINNACLE_INLINE static void saw(SeenBits& /*seen*/, Key /*key*/) {}
  template <class Shape, class Team, class Scratch>
  BINNACLE_INLINE static void report(const Team&, Scratch&, const SeenBits&) {}
  BINNACLE_INLINE static void bucket(const Segment&, int /*digit*/, Count /*begin*/,
                                     Count /*size*/) {}
};

}  // namespace binnacle::detail
