#include "hdf5/grid/block_reader.hpp"

#include <numeric>

namespace binnacle::hdf5::detail {

const double* BlockReader::read(const Selector& what, std::vector<double>& room) const {
  const Set& set = plan_.sets[set_];
  const std::int64_t columns = components_of(set, what);
  room.resize(std::max<std::size_t>(room.size(), rows_.size() * columns));
  detail::read(file_, set, what, rows_.begin, Table<double>{room.data(), rows_.size(), columns});
  return room.data();
}

void BlockReader::choose_all(std::size_t set, Rows rows) {
  set_ = set;
  rows_ = rows;
  chosen_.resize(rows.size());
  std::iota(chosen_.begin(), chosen_.end(), 0);
}

std::int64_t BlockReader::choose(std::size_t set, Rows rows, const Crop& crop, double* to) {
  choose_all(set, rows);
  const Set& info = plan_.sets[set];
  const double* point = read(Role::positions, values_);
  const double* const alive = info.has(Role::alive) ? read(Role::alive, factors_) : nullptr;

  // The set's axis for each of x, y and z, or -1 if that is projected.
  const auto axes = static_cast<int>(info.axes.size());
  int sources[3] = {-1, -1, -1};
  for (int axis = 0; axis < axes; ++axis) {
    if (plan_.cells[info.axes[axis] - 'x'] > 1) sources[info.axes[axis] - 'x'] = axis;
  }
  std::int64_t count = 0;
  for (std::int32_t row = 0; row < rows.size(); ++row, point += info.dimension) {
    bool is_chosen = alive == nullptr || alive[row] != 0;
    for (int axis = 0; axis < axes && is_chosen; ++axis)
      is_chosen = binnacle::detail::is_finite(point[axis]) && crop.holds(axis, point[axis]);
    if (!is_chosen) continue;
    for (const int axis : sources) *to++ = axis < 0 ? projected : crop.place(axis, point[axis]);
    chosen_[count++] = row;
  }
  chosen_.resize(count);
  return count;
}

void BlockReader::read_amounts(double* to) {
  const std::size_t amounts = plan_.amounts.size();
  const double* weights = nullptr;
  const double* values = nullptr;
  const Selector* last_read = nullptr;
  for (const Amount& amount : plan_.amounts) {
    const auto fill = [&, column = to++](const auto& value_of) {
      for (std::size_t i = 0; i < chosen_.size(); ++i) column[i * amounts] = value_of(chosen_[i]);
    };
    if (!amount.has_set[set_] || !amount.what) {
      fill([constant = amount.has_set[set_] ? 1.0 : 0.0](std::int64_t) { return constant; });
      continue;
    }
    // The components of a field follow one another, so it is read once for all of them.
    if (last_read == nullptr || *last_read != *amount.what) values = read(*amount.what, values_);
    last_read = &*amount.what;
    const std::int64_t stride = components_of(plan_.sets[set_], *amount.what);
    const double* const own = values + amount.component;
    if (amount.is_weighted) {
      if (weights == nullptr) weights = read(*plan_.weight, factors_);
      fill([&](std::int64_t row) { return weights[row] * own[row * stride]; });
    } else {
      fill([&](std::int64_t row) { return own[row * stride]; });
    }
  }
}

}  // namespace binnacle::hdf5::detail
