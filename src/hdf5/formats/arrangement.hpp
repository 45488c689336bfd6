// Which axes of plain datasets run over particles and over frames. The positions decide that, and
// the datasets beside them follow.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {

/// What the axes of a dataset run over. All the others run over the components of a value:
///
///     shape        particles   frames   components
///     (N, 3)       0                    3
///     (3, N)       1                    3
///     (T, N, 3)    1           0        3
///     (N, T)       0           1        1
struct Axes {
  int particles = 0;
  std::optional<int> frames = std::nullopt;
};

/// How much of a particle's position the axes of one dataset hold.
enum class Holds {
  coordinate,  ///< one value, so that no axis is for components
  point,       ///< up to 3 components
  columns      ///< any number of columns, some of which are coordinates
};

/// The particle axis that the shape itself suggests; none if it leaves the choice open.
std::optional<int> usual_particle_axis(const Shape& shape, Holds holds);

/// The axes if the particles are on that one; none if the rest of the shape does not fit.
std::optional<Axes> axes_with(int particle_axis, const Shape& shape, Holds holds);

/// The values that each particle has in one frame. It saturates.
std::int64_t components_in(const Shape& shape, const Axes& axes = {});

/// "(10, 400, 3)".
std::string shape_text(const Shape& shape);

/// The shape and the axes of a set's positions.
struct Arrangement {
  Shape shape;
  Axes axes;

  hsize_t count() const { return shape[axes.particles]; }
  hsize_t frames() const { return axes.frames ? shape[*axes.frames] : 1; }

  /// The axes of another dataset; none if it is not per particle. A dataset that `has_role` is
  /// known by its name to be per particle, which settles the cases where extents coincide.
  std::optional<Axes> axes_of(const std::string& name, const Shape& other, bool has_role) const;

  /// Whether a dataset that is not per particle has an entry for each frame.
  bool is_per_frame(const Shape& other) const;
};

/// Whether this is a usual name for what a trajectory has once per frame, such as its box.
bool is_name_of_frames(const std::string& name);

}  // namespace binnacle::hdf5::detail
