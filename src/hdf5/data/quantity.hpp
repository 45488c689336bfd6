// Numbers for each particle, read from datasets and combined by a format's rules.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hdf5/data/array.hpp"

namespace binnacle::hdf5::detail {

using ArrayPtr = std::shared_ptr<const Array>;

/// One dataset, member or constant, and what it does to the result.
struct Term {
  enum class Use { assign, add, multiply };

  ArrayPtr array;                    ///< null for a constant
  std::vector<std::string> members;  ///< the way into a compound; empty for the whole value
  Shape element;                     ///< the extents of an array type
  std::int64_t frame = 0;
  std::vector<std::int64_t> columns;  ///< the numbers of a row that are taken; empty for all
  double constant = 0;
  double scale = 1;
  std::function<double(double)> map;  ///< applied after the scale, if set
  Use use = Use::assign;
  std::int64_t width = 1;  ///< numbers a row
  std::int64_t first = 0;  ///< the first component that it sets; a factor applies to all
};

struct Quantity {
  Field field;
  std::vector<Term> terms;

  bool exists() const { return !terms.empty(); }
};

Quantity constant_quantity(const std::string& name, double value);

/// The components of `parts`, side by side. Without a name, it takes a list of theirs.
Quantity stack(const std::vector<Quantity>& parts, const std::string& name = "");

/// Adds `other` to the quantity or multiplies by it. `other` is a single term of one component.
void combine(Quantity& quantity, Term::Use use, const Quantity& other);

/// `quantity` passed through `map`; it is a single term.
Quantity mapped(Quantity quantity, std::function<double(double)> map);

/// Fills `to`, row-major.
void read_rows(const Quantity& quantity, Rows rows, double* to);

/// The same with no rounding, for a quantity that is stored as it stands. Numbers are of 8 bytes.
void read_exactly(const Quantity& quantity, Rows rows, hid_t number_type, void* to);

/// Closes the datasets that reading has left open.
void release(const Quantity& quantity);

}  // namespace binnacle::hdf5::detail
