#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/partition/detail/buffers.hpp"

namespace binnacle::detail {

/// Consecutive elements that remain to be sorted among themselves.
template <class Bits>
struct Bucket {
  Count begin;
  Count size;
  /// Bounds on their keys, which may be unknown.
  KeyRange<Bits> range;
  /// Where they are now.
  Buffer buffer;
};

}  // namespace binnacle::detail
