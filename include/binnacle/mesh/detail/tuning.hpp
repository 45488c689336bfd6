// The team sizes and cut-overs of deposits and interpolations.
#pragma once

#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

/// The low limb of a reproducible sum has room for this many terms.
inline constexpr Count most_terms_without_carry = Count{1} << 31;

template <class Tuning>
struct MeshTuning;

template <class Warp>
struct MeshTuning<GpuTuning<Warp>> {
  /// A tile of particles on their way into lists, and the slots of its hash table, a power of two.
  using Lists = Shape<Warp, 256, 2, 4>;
  static constexpr int list_slots = 1024;
  /// With Scheme::nearest_cell, only so many consecutive particles can share a list.
  static constexpr int narrowest_window = 64;
  /// Lists form chains if their mean length is below this.
  static constexpr unsigned longest_chained_mean = 4;
  /// A tile of particles with the user's stencil, and the bytes of the sums in its cache.
  using Stencils = Shape<Warp, 256, 4, 3>;
  static constexpr int sample_cache_bytes = 32 << 10;
  template <int Width>
  using Interpolate = Shape<Warp, 256, 1, (Width <= 3 ? 4 : 3)>;

  /// Scattered particles are first brought together if the field is larger than this. See
  /// gatherer.hpp. A field is shared if several teams run at once.
  static constexpr Count cached_field_bytes(bool /*is_shared*/) { return 40 << 20; }
  static constexpr Count most_gathered_bytes = Count{1} << 30;
  static constexpr Count stretch_bytes = 8 << 20;
  /// A tile asks the cache for the part of the field that belongs to the tile so many rows ahead.
  static constexpr Count rows_ahead = 1 << 18;
  /// Gathering does not pay for fewer particles than this, or than one per so many bytes of the
  /// field.
  static constexpr Count least_gathered = 1 << 19;
  static constexpr Count sparsest_gathered = 512;
  static constexpr Count terms_between_carries = most_terms_without_carry;
};

template <>
struct MeshTuning<PortableTuning> : MeshTuning<GpuTuning<OneLane>> {};

template <>
struct MeshTuning<HostTuning> {
  /// Threads have copies of a field of up to this size, unless the copies would together take more
  /// than so many bytes per term.
  static constexpr Count most_copied_bytes = 8 << 20;
  static constexpr Count copied_bytes_per_term = 48;
  /// Otherwise so many particles at a time are binned, into up to so many regions.
  static constexpr Count most_binned = 1 << 22;
  static constexpr Count most_regions = 1 << 14;

  /// These are as for a GPU. A lone thread has the last cache to itself, and bins nothing.
  static constexpr Count cached_field_bytes(bool is_shared) {
    return is_shared ? most_copied_bytes : 32 << 20;
  }
  static constexpr Count most_gathered_bytes = 128 << 20;
  static constexpr Count stretch_bytes = 128 << 10;
  static constexpr Count least_gathered = 1 << 15;
  static constexpr Count sparsest_gathered = 2048;
  static constexpr Count terms_between_carries = most_terms_without_carry;
};

}  // namespace binnacle::detail
