#include "hdf5/grid/block_reader.hpp"

#include <algorithm>
#include <type_traits>

#include "hdf5/read/input.hpp"

namespace binnacle::hdf5::detail {
namespace {

// The *values* of a block are a function of the row, or one number for all rows.
template <class Values>
constexpr bool is_constant = std::is_same_v<std::decay_t<Values>, double>;

double value_at(double value, std::int64_t /*row*/) { return value; }

template <class Values>
double value_at(const Values& value_of, std::int64_t row) {
  return value_of(row);
}

}  // namespace

const double* BlockReader::read(const Selector& what, std::vector<double>& room) const {
  const Set& set = plan_.sets[set_];
  const std::int64_t columns = components_of(set, what);
  room.resize(std::max<std::size_t>(room.size(), rows_.size() * columns));
  detail::read(file_, set, what, rows_.begin, Table<double>{room.data(), rows_.size(), columns});
  return room.data();
}

/// Stores the values of the chosen rows in a table of so many columns.
template <class Values>
void BlockReader::fill_column(double* column, std::size_t columns, const Values& values) const {
  if (num_chosen_ == rows_.size()) {
    for (std::int64_t i = 0; i < num_chosen_; ++i) column[i * columns] = value_at(values, i);
  } else {
    for (std::int64_t i = 0; i < num_chosen_; ++i)
      column[i * columns] = value_at(values, chosen_[i]);
  }
}

/// Leaves only those of the chosen rows that pass a test.
template <class Test>
void BlockReader::keep_if(const Test& passes) {
  const bool had_all = num_chosen_ == rows_.size();
  chosen_.resize(rows_.size());
  std::int64_t kept = 0;
  for (std::int32_t i = 0; i < num_chosen_; ++i) {
    const std::int32_t row = chosen_[kept] = had_all ? i : chosen_[i];
    kept += passes(row) ? 1 : 0;
  }
  num_chosen_ = kept;
}

std::int64_t BlockReader::choose(std::size_t set, Rows rows, const Crop& crop, double* to) {
  set_ = set;
  rows_ = rows;
  num_chosen_ = rows.size();
  const Set& info = plan_.sets[set];
  const double* const points = read(Role::positions, values_);
  const std::size_t dimension = info.dimension;
  if (info.has(Role::alive))
    keep_if([alive = read(Role::alive, factors_)](std::int32_t row) { return alive[row] != 0; });
  // Without that option, the read has refused a live particle that is not finite.
  const bool may_be_invalid = Input::of(file_)->options().skip_invalid;
  for (int axis = 0; axis < static_cast<int>(info.axes.size()); ++axis) {
    if (!may_be_invalid && !crop.cuts(axis)) continue;
    keep_if([&](std::int32_t row) {
      const double x = points[row * dimension + axis];
      return binnacle::detail::is_finite(x) && crop.holds(axis, x);
    });
  }

  const std::vector<int> axes = plan_.long_axes();
  for (std::size_t column = 0; column < static_cast<std::size_t>(columns()); ++column) {
    const auto fill = [&](const auto& values) { fill_column(to + column, columns(), values); };
    if (column >= axes.size()) {
      fill(0.5);
      continue;
    }
    const auto axis = static_cast<int>(info.axes.find(static_cast<char>('x' + axes[column])));
    const auto stored = [&](std::int64_t row) { return points[row * dimension + axis]; };
    if (crop.cuts(axis)) {
      fill([&](std::int64_t row) { return crop.place(axis, stored(row)); });
    } else {
      fill(stored);
    }
  }
  return num_chosen_;
}

/// Calls `visit(place, values)` for each amount.
template <class Visit>
void BlockReader::for_each_amount(const Visit& visit) {
  const double* weights = nullptr;
  const double* values = nullptr;
  const Selector* last_read = nullptr;
  for (std::size_t place = 0; place < plan_.amounts.size(); ++place) {
    const Amount& amount = plan_.amounts[place];
    if (!amount.has_set[set_] || !amount.what) {
      visit(place, amount.has_set[set_] ? 1.0 : 0.0);
      continue;
    }
    // The components of a field follow one another, so it is read once for all of them.
    if (last_read == nullptr || *last_read != *amount.what) values = read(*amount.what, values_);
    last_read = &*amount.what;
    const std::int64_t stride = components_of(plan_.sets[set_], *amount.what);
    const double* const own = values + amount.component;
    if (amount.is_weighted) {
      if (weights == nullptr) weights = read(*plan_.weight, factors_);
      visit(place, [=](std::int64_t row) { return weights[row] * own[row * stride]; });
    } else {
      visit(place, [=](std::int64_t row) { return own[row * stride]; });
    }
  }
}

void BlockReader::read_amounts(double* to) {
  for_each_amount([&](std::size_t place, const auto& values) {
    fill_column(to + place, plan_.amounts.size(), values);
  });
}

void BlockReader::show_amounts(std::size_t set, Rows rows, Bands& bands) {
  set_ = set;
  rows_ = rows;
  for_each_amount([&](std::size_t place, const auto& values) {
    const std::int64_t distinct = is_constant<decltype(values)> ? 1 : rows.size();
    bands.see(place, distinct, [&](std::int64_t row) { return value_at(values, row); });
  });
}

}  // namespace binnacle::hdf5::detail
