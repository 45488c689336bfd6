#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/partition/detail/buffers.hpp"

namespace binnacle::detail {

template <class Bits>
struct Bucket {
  Count begin;
  Count size;
  KeyRange<Bits> range;
  Buffer buffer;
};

}  // namespace binnacle::detail
