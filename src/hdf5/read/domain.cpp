// The box of a set, from what the file and the overrides say and from the positions.
#include <cmath>

#include "hdf5/read/input.hpp"

namespace binnacle::hdf5::detail {
namespace {

bool has_extent(const Domain& box, int axis) {
  return box.upper[axis] > box.lower[axis] && std::isfinite(box.upper[axis] - box.lower[axis]);
}

}  // namespace

std::vector<Interval> intervals_for(const Set& set, const std::vector<double>& list,
                                    const std::string& flag) {
  if (list.size() != 6 && list.size() != 2 * set.axes.size()) {
    throw Error(set.path + " has the axes " + set.axes + ", so " + flag + " takes " +
                std::to_string(2 * set.axes.size()) + " numbers");
  }
  std::vector<Interval> intervals;
  for (const char letter : set.axes) {
    const std::size_t pair = list.size() == 6 ? letter - 'x' : intervals.size();
    intervals.emplace_back(list[2 * pair], list[2 * pair + 1]);
  }
  return intervals;
}

Domain Input::overridden(const Set& set, Domain stated) const {
  const ReadOptions& options = request_.options;
  std::vector<double> box = options.box;
  if (box.size() == 1) box = {0, box[0], 0, box[0], 0, box[0]};
  const auto intervals = box.empty() ? std::vector<Interval>() : intervals_for(set, box, "--box");
  for (std::size_t axis = 0; axis < set.axes.size(); ++axis) {
    if (options.periodic) {
      stated.periodic[axis] = options.periodic->find(set.axes[axis]) != std::string::npos;
    }
    if (intervals.empty()) continue;
    const auto [lower, upper] = intervals[axis];
    if (!(lower <= upper && std::isfinite(upper - lower))) {
      throw Error("--box needs finite bounds, each lower one first");
    }
    stated.lower[axis] = lower;
    stated.upper[axis] = upper;
  }
  return stated;
}

Domain Input::domain(std::size_t index, const std::function<Extent(const Set&)>& measure) {
  const SetLayout& set = layout_.sets[index];
  const Domain stated = overridden(set.info, set.box);
  const bool is_given = !request_.options.box.empty();
  Domain domain;
  domain.dimension = set.info.dimension;
  for (int axis = 0; axis < static_cast<int>(set.info.axes.size()); ++axis) {
    const char letter = set.info.axes[axis];
    if (stated.periodic[axis] && !is_given && !set.box_problem.empty()) {
      throw Error(set.box_problem);
    }
    if (stated.periodic[axis] && request_.options.periodic && !has_extent(stated, axis)) {
      throw Error(set.info.path + " has no extent for the periodic axis " + letter +
                  ": give --box");
    }
    domain.periodic[axis] = stated.periodic[axis] && has_extent(stated, axis);
    Interval extent(stated.lower[axis], stated.upper[axis]);
    if (!domain.periodic[axis] && !is_given) {
      const Extent& all = extent_of_step(set.info.step, measure);
      extent = {all.lower.at(letter - 'x'), all.upper.at(letter - 'x')};
      if (extent.first > extent.second) extent = {0, 0};
    }
    domain.lower[axis] = extent.first;
    domain.upper[axis] = extent.second;
  }
  return domain;
}

const Extent& Input::extent_of_step(std::int64_t step,
                                    const std::function<Extent(const Set&)>& measure) {
  if (const auto known = extents_.find(step); known != extents_.end()) return known->second;
  Extent all;
  for (const SetLayout& layout : layout_.sets) {
    const Set& set = layout.info;
    if (set.step != step || !set.has(Role::positions)) continue;
    const Extent own = measure(set);
    for (std::size_t axis = 0; axis < set.axes.size(); ++axis) {
      all.hold(set.axes[axis] - 'x', own.lower[axis], own.upper[axis]);
    }
  }
  return extents_[step] = all;
}

}  // namespace binnacle::hdf5::detail
