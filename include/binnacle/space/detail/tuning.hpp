// The team sizes of deposit.
#pragma once

#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

template <class Tuning>
struct DepositTuning;

template <class Warp>
struct DepositTuning<GpuTuning<Warp>> {
  /// Particles on their way into a scratch tile of the grid, and the cells of that tile.
  using Deposit = Shape<Warp, 256, 4, 4>;
  static constexpr int deposit_cells = 832;
  static constexpr Count deposit_share = 8192;
};

template <>
struct DepositTuning<PortableTuning> : DepositTuning<GpuTuning<OneLane>> {
  using Deposit = PortableTuning::Team<3, 4>;
};

template <>
struct DepositTuning<HostTuning> {
  using Deposit = Shape<OneLane, 1, 256>;
  static constexpr int deposit_cells = 2048;
  static constexpr Count deposit_share = HostTuning::grain;
};

}  // namespace binnacle::detail
