#include "hdf5/data/quantity.hpp"

#include <algorithm>

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The numbers that reading a row of the term's array gives, before columns are taken.
std::int64_t stored_width(const Term& term) {
  if (term.columns.empty()) return term.width;
  auto width = static_cast<hsize_t>(term.array->row_elements());
  for (const hsize_t extent : term.element) width *= extent;
  return static_cast<std::int64_t>(width);
}

void read_term(const Term& term, Rows rows, hid_t number_type, void* to) {
  const auto rank = static_cast<unsigned>(term.element.size());
  Handle type(rank == 0 ? H5Tcopy(number_type)
                        : H5Tarray_create2(number_type, rank, term.element.data()));
  for (auto member = term.members.rbegin(); member != term.members.rend(); ++member) {
    Handle compound(H5Tcreate(H5T_COMPOUND, size_of(type)));
    check(H5Tinsert(compound, member->c_str(), 0, type));
    type = compound;
  }
  term.array->read(term.frame, rows, type, to);
}

bool is_copy(const Term& term) {
  return term.array && term.scale == 1 && !term.map && term.use == Term::Use::assign;
}

/// Whether HDF5 can read the quantity straight to where it is wanted.
bool is_one_read(const Quantity& quantity) {
  const Term& term = quantity.terms.front();
  return quantity.terms.size() == 1 && is_copy(term) && term.columns.empty();
}

/// Calls `use(term, block, values)` with the values of each term, for each block of the rows. The
/// values are not yet scaled. Terms that take columns of the same rows share one read.
template <class Number, class Use>
void for_each_term(const Quantity& quantity, Rows rows, hid_t number_type, const Use& use) {
  std::int64_t widest = 1;
  for (const Term& term : quantity.terms) widest = std::max(widest, stored_width(term));
  std::vector<Number> stored;
  std::vector<Number> values;
  const auto work = [&](Rows block) {
    const Term* last = nullptr;  // whose rows are in `stored`
    for (const Term& term : quantity.terms) {
      values.assign(static_cast<std::size_t>(block.size() * term.width),
                    static_cast<Number>(term.constant));
      if (term.array && term.columns.empty()) read_term(term, block, number_type, values.data());
      if (!term.columns.empty()) {
        const std::int64_t width = stored_width(term);
        if (last == nullptr || last->array != term.array || last->frame != term.frame ||
            last->members != term.members) {
          stored.resize(static_cast<std::size_t>(block.size() * width));
          read_term(term, block, number_type, stored.data());
          last = &term;
        }
        Number* next = values.data();
        for (std::int64_t row = 0; row < block.size(); ++row) {
          for (const std::int64_t column : term.columns) *next++ = stored[row * width + column];
        }
      }
      use(term, block, values);
    }
  };
  for_each_block(rows, work, std::clamp<std::int64_t>(8 * block_rows / widest, 1, block_rows));
}

template <class Number>
void apply(const Term& term, const Number* values, std::int64_t rows, std::int64_t components,
           Number* to) {
  for (std::int64_t row = 0; row < rows; ++row, values += term.width, to += components) {
    if (term.use == Term::Use::multiply) {
      for (std::int64_t c = 0; c < components; ++c) to[c] *= *values;
      continue;
    }
    for (std::int64_t c = 0; c < term.width; ++c) {
      Number& result = to[term.first + c];
      result = term.use == Term::Use::add ? result + values[c] : values[c];
    }
  }
}

}  // namespace

Quantity constant_quantity(const std::string& name, double value) {
  Term term;
  term.constant = value;
  return {{name, "constant", 1}, {term}};
}

Quantity stack(const std::vector<Quantity>& parts, const std::string& name) {
  Quantity result;
  std::vector<std::string> names;
  for (const Quantity& part : parts) {
    if (part.field.components == 0) throw Error(part.field.name + " is not numeric");
    for (Term term : part.terms) {
      if (term.use == Term::Use::multiply && parts.size() > 1) {
        throw Error(part.field.name + " is weighted, and cannot be an axis");
      }
      term.first += result.field.components;
      result.terms.push_back(term);
    }
    result.field.components += part.field.components;
    if (names.empty() || result.field.type == "constant") result.field.type = part.field.type;
    names.push_back(part.field.name);
  }
  result.field.name = name.empty() ? listing(names) : name;
  return result;
}

void combine(Quantity& quantity, Term::Use use, const Quantity& other) {
  if (other.field.components != 1)
    throw Error(other.field.name + " is not one number per particle");
  quantity.terms.push_back(other.terms.front());
  quantity.terms.back().use = use;
}

Quantity mapped(Quantity quantity, std::function<double(double)> map) {
  quantity.terms.front().map = std::move(map);
  return quantity;
}

void read_rows(const Quantity& quantity, Rows rows, double* to) {
  if (is_one_read(quantity)) {
    read_term(quantity.terms.front(), rows, H5T_NATIVE_DOUBLE, to);
    return;
  }
  const std::int64_t components = quantity.field.components;
  const auto use = [&](const Term& term, Rows block, std::vector<double>& values) {
    for (double& value : values) value *= term.scale;
    if (term.map) std::transform(values.begin(), values.end(), values.begin(), term.map);
    apply(term, values.data(), block.size(), components,
          to + (block.begin - rows.begin) * components);
  };
  for_each_term<double>(quantity, rows, H5T_NATIVE_DOUBLE, use);
}

void read_exactly(const Quantity& quantity, Rows rows, hid_t number_type, void* to) {
  if (!std::all_of(quantity.terms.begin(), quantity.terms.end(), is_copy)) {
    throw std::invalid_argument("binnacle::hdf5::read: " + quantity.field.name +
                                " is computed, and needs a floating-point View");
  }
  if (is_one_read(quantity)) {
    read_term(quantity.terms.front(), rows, number_type, to);
    return;
  }
  const std::int64_t components = quantity.field.components;
  const auto use = [&](const Term& term, Rows block, const std::vector<std::uint64_t>& values) {
    apply(term, values.data(), block.size(), components,
          static_cast<std::uint64_t*>(to) + (block.begin - rows.begin) * components);
  };
  for_each_term<std::uint64_t>(quantity, rows, number_type, use);
}

void release(const Quantity& quantity) {
  for (const Term& term : quantity.terms) {
    if (term.array) term.array->release();
  }
}

}  // namespace binnacle::hdf5::detail
