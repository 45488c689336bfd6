#pragma once

namespace binnacle {

enum class Strategy {
  automatic,
  scratch,    ///< one array per team, where the groups fit
  atomics,    ///< global atomics, after combining neighbours and frequent groups
  partition,  ///< first bring nearby ids together, so that the atomics hit the cache
};

struct GroupOptions {
  /// Gives the same bits in any order, on any back end. It changes how Sum adds floats, doubles and
  /// their complex numbers. Min, Max and operators on integers are exact anyway. With any other
  /// operator and type, the call throws std::invalid_argument.
  bool reproducible = false;
  /// Joins into `results` and does not overwrite them.
  bool accumulate = false;
  /// A promise that the ids or keys ascend.
  bool sorted = false;
  /// A promise that group_by's keys are in [0, 2^end_bit). -1 is no promise.
  int end_bit = -1;
  /// A hint: it changes the time, and the rounding of fast float sums.
  Strategy strategy = Strategy::automatic;
};

}  // namespace binnacle
