#include "hdf5/formats/arrangement.hpp"

#include <algorithm>
#include <vector>

#include "hdf5/base/text.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// An axis of at most this extent may well be one of components.
constexpr hsize_t most_coordinates = 3;

/// An axis of extent 1 says nothing, so these are the others.
std::vector<int> long_axes(const Shape& shape, int except = -1) {
  std::vector<int> axes;
  for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
    if (shape[axis] != 1 && axis != except) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

std::optional<int> usual_particle_axis(const Shape& shape, Holds holds) {
  const std::vector<int> axes = long_axes(shape);
  const auto is_short = [&](std::size_t i) { return shape[axes[i]] <= most_coordinates; };
  if (holds == Holds::point && components_in(shape) <= 3) return 0;
  if (axes.size() < 2) return axes.empty() || holds == Holds::columns ? 0 : axes[0];
  if (holds == Holds::coordinate || axes.size() > 3) return std::nullopt;
  if (holds == Holds::columns) {
    if (axes.size() == 3) return axes[1];
    return shape[axes[0]] >= shape[axes[1]] ? std::optional(axes[0]) : std::nullopt;
  }
  // Frames come first, and the components last or else just before the particles.
  const std::size_t last = axes.size() - 1;
  if (is_short(last)) return axes[last - 1];
  return is_short(last - 1) ? std::optional(axes[last]) : std::nullopt;
}

std::optional<Axes> axes_with(int particle_axis, const Shape& shape, Holds holds) {
  if (particle_axis < 0 || particle_axis >= static_cast<int>(shape.size())) return std::nullopt;
  std::vector<int> rest = long_axes(shape, particle_axis);
  if (holds != Holds::coordinate && !rest.empty()) {
    const auto components = std::find_if(rest.rbegin(), rest.rend(), [&](int axis) {
      return holds == Holds::columns || shape[axis] <= most_coordinates;
    });
    if (components == rest.rend()) return std::nullopt;
    rest.erase(components.base() - 1);
  }
  if (rest.size() > 1) return std::nullopt;
  return rest.empty() ? Axes{particle_axis} : Axes{particle_axis, rest[0]};
}

std::int64_t components_in(const Shape& shape, const Axes& axes) {
  double components = 1;
  for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
    if (axis == axes.particles || axes.frames == axis) continue;
    components = std::min(components * static_cast<double>(shape[axis]), 0x1p30);
  }
  return static_cast<std::int64_t>(components);
}

std::string shape_text(const Shape& shape) {
  std::vector<std::string> extents;
  for (const hsize_t extent : shape) extents.push_back(std::to_string(extent));
  return "(" + listing(extents) + ")";
}

bool is_name_of_frames(const std::string& name) {
  const std::string lower = lower_case(name_of(name));
  return lower.rfind("box", 0) == 0 || lower == "cell" || lower == "cell_lengths" ||
         lower == "cell_angles" || lower == "time" || lower == "times" || lower == "t" ||
         lower == "step" || lower == "steps";
}

std::optional<Axes> Arrangement::axes_of(const std::string& name, const Shape& other,
                                         bool has_role) const {
  const auto rank = static_cast<int>(other.size());
  const auto has = [&](int axis, hsize_t extent) { return axis < rank && other[axis] == extent; };
  const bool is_few = count() <= most_coordinates;
  if (axes.frames) {
    if (is_few && is_per_frame(other) && is_name_of_frames(name)) return std::nullopt;
    if (has(axes.particles, count()) && has(*axes.frames, frames())) return axes;
    // Frames and particles come in the same order as in the positions.
    for (int frame_axis = 0; frame_axis < rank; ++frame_axis) {
      for (int axis = 0; axis < rank && has(frame_axis, frames()); ++axis) {
        const bool is_in_order =
            *axes.frames < axes.particles ? frame_axis < axis : axis < frame_axis;
        if (is_in_order && has(axis, count())) return Axes{axis, frame_axis};
      }
    }
    if (count() == frames() && !has_role) return std::nullopt;
  }

  // The axis at the same end as that of the positions is tried first.
  const bool is_last = axes.particles > 0 && axes.particles + 1 == static_cast<int>(shape.size());
  int found = is_last ? rank - 1 : 0;
  for (int axis = 0; axis < rank && !has(found, count()); ++axis) {
    if (!is_few || has_role || long_axes(other, axis).empty()) found = axis;
  }
  if (!has(found, count())) return std::nullopt;
  std::optional<Axes> frameless(std::in_place);
  frameless->particles = found;
  return frameless;
}

bool Arrangement::is_per_frame(const Shape& other) const {
  return axes.frames && std::count(other.begin(), other.end(), frames()) > 0;
}

}  // namespace binnacle::hdf5::detail
