// The box of a set, from what the file and the overrides say and from the positions.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "binnacle/space/bounding_box.hpp"
#include "hdf5/base/system.hpp"
#include "hdf5/read/input.hpp"

namespace binnacle::hdf5::detail {
namespace {

using Extent = binnacle::detail::Extent<3>;

Extent no_extent() { return binnacle::detail::identity<Extent>(Extent{}); }

/// A 2-D point repeats its second coordinate.
binnacle::detail::Point<3> point_at(const double* p, int dimension) {
  return {{p[0], p[1], p[dimension - 1]}};
}

/// Adding 0 turns -0 into 0, so that the bounds do not depend on which of the two came first.
void widen_by(Extent& extent, binnacle::detail::Point<3> p) {
  for (int axis = 0; axis < 3; ++axis) p[axis] += 0.0;
  extent.join(extent, {{p[0], p[1], p[2]}, {p[0], p[1], p[2]}});
}

/// Widens `extent` by the leading points in vector instructions, and returns how many those are. It
/// takes none if a coordinate is not finite.
std::int64_t widen_quickly(Extent& extent, const double* points, std::int64_t count,
                           int dimension) {
  // In 2-D and in 3-D, each of so many lanes always gets the same axis.
  constexpr int lanes = 48;
  const std::int64_t rounds = count * dimension / lanes;
  if (rounds == 0) return 0;
  double lower[lanes];
  double upper[lanes];
  double nan_if_not_finite[lanes] = {};
  std::copy_n(points, lanes, lower);
  std::copy_n(points, lanes, upper);
  for (const double* x = points; x < points + rounds * lanes; x += lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      lower[lane] = x[lane] < lower[lane] ? x[lane] : lower[lane];
      upper[lane] = x[lane] > upper[lane] ? x[lane] : upper[lane];
      nan_if_not_finite[lane] += 0 * x[lane];
    }
  }
  if (std::isnan(std::accumulate(nan_if_not_finite, nan_if_not_finite + lanes, 0.0))) return 0;
  for (int lane = 0; lane < lanes; lane += dimension) {
    widen_by(extent, point_at(lower + lane, dimension));
    widen_by(extent, point_at(upper + lane, dimension));
  }
  return rounds * lanes / dimension;
}

/// Widens `extent` by the finite ones of `count` points, and tells whether all are finite.
bool widen(Extent& extent, const double* points, std::int64_t count, int dimension) {
  bool are_finite = true;
  for (std::int64_t i = widen_quickly(extent, points, count, dimension); i < count; ++i) {
    const auto p = point_at(points + i * dimension, dimension);
    if (binnacle::detail::is_finite_point<3>(p)) {
      widen_by(extent, p);
    } else {
      are_finite = false;
    }
  }
  return are_finite;
}

/// Calls `visit(row, point)` for each live particle among `rows`, whose positions are `points`.
template <class Visit>
void for_each_alive(const SetLayout& set, Rows rows, const double* points, const Visit& visit) {
  const int dimension = set.info.dimension;
  for_each_block(rows, [&](Rows block) {
    std::vector<double> lives(static_cast<std::size_t>(block.size()), 1);
    if (set.info.has(Role::alive)) read_rows(set.role(Role::alive), block, lives.data());
    for (std::int64_t i = 0; i < block.size(); ++i, points += dimension) {
      if (lives[i] != 0) visit(block.begin + i, point_at(points, dimension));
    }
  });
}

void require_finite_if_alive(const SetLayout& set, Rows rows, const double* points) {
  for_each_alive(set, rows, points, [&](std::int64_t row, const auto& point) {
    if (binnacle::detail::is_finite_point<3>(point)) return;
    throw Error(set.info.path + " has a non-finite position in row " + std::to_string(row) +
                ": give ReadOptions::skip_invalid to treat such particles as dead");
  });
}

/// Whether part of the range from `lower` to `upper` lies outside the box, on the set's axes.
template <class Point>
bool leaves(const Domain& box, const Set& set, const Point& lower, const Point& upper) {
  for (int axis = 0; axis < static_cast<int>(set.axes.size()); ++axis) {
    if (lower[axis] < box.lower[axis] || upper[axis] > box.upper[axis]) return true;
  }
  return false;
}

bool has_extent(const Domain& box, int axis) {
  return box.upper[axis] > box.lower[axis] && std::isfinite(box.upper[axis] - box.lower[axis]);
}

}  // namespace

class Input::Extents {
 public:
  /// Takes in rows that have been read, whose finite points have that extent. A row is counted only
  /// when it is the first unread one of this rank's share, so that none is counted twice.
  void add(const Input& input, std::size_t index, Rows rows, const double* points,
           const Extent& extent, bool are_finite) {
    const SetLayout& set = input.layout_.sets[index];
    Seen& seen = seen_of(input, index);
    extent.join(seen.extent, extent);
    const Rows fresh{seen.unread.begin, std::min(rows.end, seen.unread.end)};
    if (rows.begin > fresh.begin || fresh.size() <= 0) return;

    const bool has_box = set.selected && !input.options().box.empty();
    const Domain box = has_box ? input.overridden(set.info, set.box) : Domain();
    Strays strays = seen.strays;
    const auto count = [&](std::int64_t, const auto& point) {
      if (!binnacle::detail::is_finite_point<3>(point)) {
        ++strays.invalid;
      } else if (has_box && leaves(box, set.info, point, point)) {
        ++strays.outside;
      }
    };
    if (set.selected &&
        (!are_finite || (has_box && leaves(box, set.info, extent.lower, extent.upper)))) {
      for_each_alive(set, fresh, points + (fresh.begin - rows.begin) * set.info.dimension, count);
    }
    seen.strays = strays;
    seen.unread.begin = fresh.end;
  }

  /// Collective.
  Strays strays_of(Input& input, std::size_t set) {
    Strays strays;
    input.ranks().together([&] { strays = of_share(input, set).strays; });
    input.ranks().add_up(&strays.invalid, 1);
    input.ranks().add_up(&strays.outside, 1);
    return strays;
  }

  /// Collective. The extent of all the sets of a step, by the axes x, y and z.
  const Extent& of_step(Input& input, std::int64_t step) {
    if (const auto known = steps_.find(step); known != steps_.end()) return known->second;
    Extent own = no_extent();
    input.ranks().together([&] {
      for (std::size_t index = 0; index < input.layout_.sets.size(); ++index) {
        const Set& set = input.layout_.sets[index].info;
        if (set.step != step || !set.has(Role::positions)) continue;
        const Extent& extent = of_share(input, index).extent;
        for (std::size_t axis = 0; axis < set.axes.size(); ++axis) {
          Min().join(own.lower[set.axes[axis] - 'x'], extent.lower[axis]);
          Max().join(own.upper[set.axes[axis] - 'x'], extent.upper[axis]);
        }
      }
    });
    for (const Extent& other : input.ranks().all(own)) own.join(own, other);
    return steps_[step] = own;
  }

 private:
  struct Seen {
    Extent extent;
    Rows unread;    ///< the end of this rank's share, which `extent` may not cover yet
    Strays strays;  ///< among the rows of the share before those
  };

  Seen& seen_of(const Input& input, std::size_t set) {
    const Rows share = input.ranks().share(input.layout_.sets[set].info.count);
    return sets_.try_emplace(set, Seen{no_extent(), share, {}}).first->second;
  }

  const Seen& of_share(Input& input, std::size_t index) {
    const Set& set = input.layout_.sets[index].info;
    std::vector<double> points;
    const auto read = [&](Rows rows) {
      points.resize(static_cast<std::size_t>(rows.size() * set.dimension));
      in_context("cannot read " + set.path,
                 [&] { input.read_positions(index, rows, points.data()); });
    };
    const Seen& seen = seen_of(input, index);
    // A lone thread is fastest with a block that stays in its cache.
    if (seen.unread.size() > 0)
      for_each_block(seen.unread, read, host_threads() > 1 ? 16 * block_rows : block_rows / 4);
    return seen;
  }

  std::map<std::size_t, Seen> sets_;
  std::map<std::int64_t, Extent> steps_;
};

Input::Extents& Input::extents() {
  if (!extents_) extents_ = std::make_shared<Extents>();
  return *extents_;
}

void Input::read_positions(std::size_t index, Rows rows, double* to) {
  const SetLayout& set = layout_.sets[index];
  const int dimension = set.info.dimension;
  read_rows(set.role(Role::positions), rows, to);

  Extent extent = no_extent();
  bool are_finite = true;
  std::mutex joining;
  const auto measure = [&](Rows block) {
    Extent own = no_extent();
    const bool is_finite = widen(own, to + block.begin * dimension, block.size(), dimension);
    const std::lock_guard lock(joining);
    extent.join(extent, own);
    are_finite = are_finite && is_finite;
  };
  for_each_block_at_once({0, rows.size()}, measure, block_rows);
  if (!are_finite && set.selected && !options().skip_invalid) {
    require_finite_if_alive(set, rows, to);
  }
  extents().add(*this, index, rows, to, extent, are_finite);
}

Strays Input::strays(std::size_t set) { return extents().strays_of(*this, set); }

std::string Input::hinted_axes(std::size_t index) {
  constexpr double near = 0.05;
  const SetLayout& set = layout_.sets[index];
  std::string axes;
  if (set.periodic_hint.empty() || options().periodic) return axes;
  for (int axis = 0; axis < static_cast<int>(set.info.axes.size()); ++axis) {
    if (!has_extent(set.box, axis)) continue;
    const char letter = set.info.axes[axis];
    const Extent& all = extents().of_step(*this, set.info.step);
    const double margin = near * (set.box.upper[axis] - set.box.lower[axis]);
    if (std::abs(all.lower[letter - 'x'] - set.box.lower[axis]) <= margin &&
        std::abs(all.upper[letter - 'x'] - set.box.upper[axis]) <= margin) {
      axes += letter;
    }
  }
  return axes;
}

std::string Input::why_periodic(std::size_t set) {
  const std::string axes = hinted_axes(set);
  if (axes.empty()) return "";
  return "taken as periodic along " + axes + ", because " + layout_.sets[set].periodic_hint +
         " and the particles reach near both faces; ReadOptions::periodic overrides that";
}

std::vector<Interval> intervals_for(const Set& set, const std::vector<double>& list,
                                    const std::string& what) {
  if (list.size() != 6 && list.size() != 2 * set.axes.size()) {
    throw Error(set.path + " has the axes " + set.axes + ", so " + what + " takes " +
                std::to_string(2 * set.axes.size()) + " numbers");
  }
  std::vector<Interval> intervals;
  for (const char letter : set.axes) {
    const std::size_t pair = list.size() == 6 ? letter - 'x' : intervals.size();
    intervals.emplace_back(list[2 * pair], list[2 * pair + 1]);
  }
  return intervals;
}

std::vector<Interval> region_for(const Set& set, const std::array<bool, 3>& periodic,
                                 const std::vector<double>& list, const std::string& what) {
  std::vector<Interval> intervals = intervals_for(set, list, what);
  for (std::size_t axis = 0; axis < intervals.size(); ++axis) {
    const auto [begin, end] = intervals[axis];
    if (std::isnan(begin) || std::isnan(end)) throw Error(what + " holds a NaN");
    if (begin > end && !periodic[axis]) {
      throw Error(what + " runs backwards along " + set.axes[axis] + ", which is not periodic in " +
                  set.path);
    }
  }
  return intervals;
}

Domain Input::overridden(const Set& set, Domain stated) const {
  const ReadOptions& options = request_.options;
  std::vector<double> box = options.box;
  if (box.size() == 1) box = {0, box[0], 0, box[0], 0, box[0]};
  const auto intervals =
      box.empty() ? std::vector<Interval>() : intervals_for(set, box, "ReadOptions::box");
  for (std::size_t axis = 0; axis < set.axes.size(); ++axis) {
    if (options.periodic) {
      stated.periodic[axis] = options.periodic->find(set.axes[axis]) != std::string::npos;
    }
    if (intervals.empty()) continue;
    const auto [lower, upper] = intervals[axis];
    if (!(lower <= upper && std::isfinite(upper - lower))) {
      throw Error("ReadOptions::box needs finite bounds, each lower one first");
    }
    stated.lower[axis] = lower;
    stated.upper[axis] = upper;
  }
  return stated;
}

Domain Input::domain(std::size_t index) {
  const SetLayout& set = layout_.sets[index];
  Domain stated = overridden(set.info, set.box);
  for (const char letter : hinted_axes(index)) stated.periodic[set.info.axes.find(letter)] = true;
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
                  ": give ReadOptions::box");
    }
    domain.periodic[axis] = stated.periodic[axis] && has_extent(stated, axis);
    Interval extent(stated.lower[axis], stated.upper[axis]);
    if (!domain.periodic[axis] && !is_given) {
      const Extent& all = extents().of_step(*this, set.info.step);
      extent = {all.lower[letter - 'x'], all.upper[letter - 'x']};
      if (extent.first > extent.second) extent = {0, 0};
    }
    domain.lower[axis] = extent.first;
    domain.upper[axis] = extent.second;
  }
  return domain;
}

}  // namespace binnacle::hdf5::detail
