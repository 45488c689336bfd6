// A model's particles as a snapshot.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "binnacle/hdf5/writer.hpp"
#include "common/models.hpp"

namespace models {

/// Velocities are floats. Positions, masses and ids have eight bytes per number.
constexpr std::uintmax_t snapshot_row_bytes = 5 * sizeof(double) + 3 * sizeof(float);

inline binnacle::hdf5::Domain domain_of(Model model) {
  if (model == Model::plummer) return {};
  return {3, {0, 0, 0}, {1, 1, 1}, {true, true, true}};
}

/// Writes `count` particles of total mass 1, a block at a time. `begin` is told whenever the phase
/// "generate" or "write" begins.
void fill_snapshot(binnacle::hdf5::SnapshotWriter& writer, Model model, std::uint64_t seed,
                   std::int64_t count, const std::function<void(const std::string&)>& begin);

}  // namespace models
