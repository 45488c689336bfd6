// The parts of other cases that the host cases repeat at their own sizes.
#pragma once

#include "harness.hpp"

namespace bench {

/// Times binnacle::bin, and keeps its result.
struct BinRace {
  BinRace(const Array<std::uint32_t>& ids, Size bins);
  Array<int> permutation;
  Array<int> offsets;
  double ms = 0;
};

/// Sums of doubles by uniform random ids of `bits` bits, against a ScatterView.
Row group_race(Size n, int bits);

}  // namespace bench
