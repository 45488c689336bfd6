// H5Part, as OPAL and SPH-EXA write it.
#include <algorithm>
#include <cmath>

#include "hdf5/formats/layout.hpp"
#include "hdf5/formats/names.hpp"

namespace binnacle::hdf5::detail {
namespace {

void describe_step(const Node& step, const Request& request, SetLayout& set) {
  // Groups within a step hold meshes.
  for (const Link& link : step.links()) {
    const auto node = step.find(link.name);
    if (node && has_rows(*node)) set.add_column(std::make_shared<Array>(*node), link.name);
  }
  assign_by_names(set, request);
  for (const char* name : {"time", "TIME", "Time", "TimeValue"}) {
    if (!set.info.time) set.set_time(step.number(name, NAN));
  }

  const auto box = step.numbers("box");
  const auto boundary = step.numbers("boundaryType");
  const std::string& axes = set.info.axes;
  for (std::size_t axis = 0; axis < 3 && box.size() == 6; ++axis) {
    // The attributes run over x, y and z, even if the particles lack one of those. The options may
    // add axes later.
    const std::size_t letter = axis < axes.size() ? axes[axis] - 'x' : axis;
    set.box.lower[axis] = box[2 * letter];
    set.box.upper[axis] = box[2 * letter + 1];
    set.box.periodic[axis] =
        !boundary.empty() && boundary[std::min(letter, boundary.size() - 1)] == 1;
  }
}

}  // namespace

std::optional<Layout> describe_h5part(const Node& root, const Request& request) {
  const auto steps = numbered_groups(root, "Step#");
  if (steps.empty()) return std::nullopt;
  Layout layout;
  layout.format = "H5Part";
  for (const auto& step : steps) {
    layout.add_set(step.second, [&](SetLayout& set) {
      set.info.step_number = set.info.step = step.first;
      describe_step(root.at(step.second), request, set);
    });
    for (const char* attribute : {"numParticlesGlobal", "NumPart"}) {
      layout.counters.push_back(count_of(step.second, step.second, attribute));
    }
  }
  return layout;
}

}  // namespace binnacle::hdf5::detail
