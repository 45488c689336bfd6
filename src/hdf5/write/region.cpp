#include "hdf5/write/region.hpp"

#include <cmath>

#include "binnacle/hdf5/detail/boxes.hpp"
#include "binnacle/space/hilbert.hpp"
#include "binnacle/space/morton.hpp"
#include "hdf5/base/wrap.hpp"

namespace binnacle::hdf5::detail {
namespace {

static_assert(finest_level(2) == curve_bits<std::uint64_t, 2> &&
              finest_level(3) == curve_bits<std::uint64_t, 3>);

template <int D>
std::uint32_t coordinate_of(std::uint64_t key, bool hilbert, int axis) {
  return (hilbert ? hilbert_decode<D>(key) : morton_decode<D>(key))[axis];
}

}  // namespace

Region::Region(const CellGrid& grid, const std::vector<std::pair<double, double>>& intervals)
    : grid_(grid), coarser_(finest_level(grid.domain.dimension) - grid.level) {
  const Box<3> box = box_of<3>(grid.domain);
  Box<3> clamping = box;
  clamping.periodic = {};
  for (auto [begin, end] : intervals) {
    const auto axis = static_cast<int>(ranges_.size());
    const double lower = box.lower[axis];
    const double upper = box.upper[axis];
    if (box.periodic[axis]) {
      if (std::isinf(begin)) begin = begin < 0 ? lower : upper;
      if (std::isinf(end)) end = end < 0 ? lower : upper;
      const bool is_whole = end - begin >= upper - lower;
      const auto within = [&](double x) { return x == upper ? x : wrap(box, axis, x); };
      begin = is_whole ? lower : within(begin);
      end = is_whole ? upper : within(end);
    }
    const auto cell = [&](double x) {
      return clamping.quantise(axis, x, grid.level + coarser_) >> coarser_;
    };
    ranges_.push_back({begin, end, cell(begin), cell(std::nextafter(end, -HUGE_VAL)), begin > end});
  }
}

bool Region::touches(std::uint64_t key) const {
  const bool is_flat = grid_.domain.dimension == 2;
  key <<= grid_.domain.dimension * coarser_;
  for (int axis = 0; axis < static_cast<int>(ranges_.size()); ++axis) {
    const Range& range = ranges_[axis];
    const std::uint32_t cell =
        (is_flat ? coordinate_of<2> : coordinate_of<3>)(key, grid_.hilbert, axis) >> coarser_;
    const bool after = cell >= range.first_cell;
    const bool before = cell <= range.last_cell;
    if (!(range.crosses ? after || before : after && before)) return false;
  }
  return true;
}

bool Region::contains(const double* point) const {
  const Box<3> box = box_of<3>(grid_.domain);
  const int bits = grid_.level + coarser_;
  for (int axis = 0; axis < static_cast<int>(ranges_.size()); ++axis) {
    double x = wrap(box, axis, point[axis]);
    // Where wrapping rounds a point across the edge of its cell, the index has the last word.
    if (x != point[axis]) {
      const std::uint32_t cell = box.quantise(axis, point[axis], bits);
      if (cell != box.quantise(axis, x, bits)) {
        x = box.lower[axis] + std::ldexp(cell + 0.5, -bits) * (box.upper[axis] - box.lower[axis]);
      }
    }
    const Range& range = ranges_[axis];
    const bool after = x >= range.begin;
    const bool before = x < range.end;
    if (!(range.crosses ? after || before : after && before)) return false;
  }
  return true;
}

std::uint64_t Region::key_of(const double* point) const {
  using Key = std::uint64_t;
  const Box<3> box = box_of<3>(grid_.domain);
  const auto cell = [&](int axis) {
    return box.quantise(axis, point[axis], grid_.level + coarser_);
  };
  const std::uint32_t x = cell(0);
  const std::uint32_t y = cell(1);
  if (grid_.domain.dimension == 2) {
    return (grid_.hilbert ? hilbert_encode<Key>(x, y) : morton_encode<Key>(x, y)) >> 2 * coarser_;
  }
  const std::uint32_t z = cell(2);
  return (grid_.hilbert ? hilbert_encode<Key>(x, y, z) : morton_encode<Key>(x, y, z)) >>
         3 * coarser_;
}

}  // namespace binnacle::hdf5::detail
