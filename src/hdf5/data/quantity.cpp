#include "hdf5/data/quantity.hpp"

#include <algorithm>

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {
namespace {

Quantity stored_quantity(const ArrayPtr& array, const std::string& name, const std::string& member,
                         hid_t type, std::int64_t frame) {
  Term term;
  term.array = array;
  term.member = member;
  term.element = array_shape(type);
  term.frame = frame;
  term.width = numbers_in(type) * array->row_elements();
  return {{name, type_name(type), term.width}, {term}};
}

void read_term(const Term& term, Rows rows, hid_t number_type, void* to) {
  const auto rank = static_cast<unsigned>(term.element.size());
  Handle type(rank == 0 ? H5Tcopy(number_type)
                        : H5Tarray_create2(number_type, rank, term.element.data()));
  if (!term.member.empty()) {
    Handle compound(H5Tcreate(H5T_COMPOUND, size_of(type)));
    check(H5Tinsert(compound, term.member.c_str(), 0, type));
    type = compound;
  }
  term.array->read(term.frame, rows, type, to);
}

bool is_stored(const Quantity& quantity) {
  const Term& term = quantity.terms.front();
  return quantity.terms.size() == 1 && term.array && term.scale == 1 && !term.map;
}

void evaluate(const Term& term, Rows rows, std::vector<double>& values) {
  values.assign(static_cast<std::size_t>(rows.size() * term.width), term.constant);
  if (term.array) read_term(term, rows, H5T_NATIVE_DOUBLE, values.data());
  for (double& value : values) value *= term.scale;
  if (term.map) std::transform(values.begin(), values.end(), values.begin(), term.map);
}

void apply(const Term& term, const double* values, std::int64_t rows, std::int64_t components,
           double* to) {
  for (std::int64_t row = 0; row < rows; ++row, values += term.width, to += components) {
    if (term.use == Term::Use::multiply) {
      for (std::int64_t c = 0; c < components; ++c) to[c] *= *values;
      continue;
    }
    for (std::int64_t c = 0; c < term.width; ++c) {
      double& result = to[term.first + c];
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

std::vector<Quantity> quantities_of(const ArrayPtr& array, const std::string& name,
                                    std::int64_t frame) {
  if (class_of(array->type()) != H5T_COMPOUND) {
    return {stored_quantity(array, name, "", array->type(), frame)};
  }
  std::vector<Quantity> quantities;
  for (const Member& member : members_of(array->type())) {
    const std::string full = name.empty() ? member.name : name + "/" + member.name;
    quantities.push_back(stored_quantity(array, full, member.name, member.type, frame));
  }
  return quantities;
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
  if (other.field.components != 1) throw Error(other.field.name + " is not one number a particle");
  quantity.terms.push_back(other.terms.front());
  quantity.terms.back().use = use;
}

Quantity mapped(Quantity quantity, std::function<double(double)> map) {
  quantity.terms.front().map = std::move(map);
  return quantity;
}

void read_rows(const Quantity& quantity, Rows rows, double* to) {
  if (is_stored(quantity)) {
    read_term(quantity.terms.front(), rows, H5T_NATIVE_DOUBLE, to);
    return;
  }
  const std::int64_t components = quantity.field.components;
  std::vector<double> values;
  for_each_block(rows, [&](Rows block) {
    for (const Term& term : quantity.terms) {
      evaluate(term, block, values);
      apply(term, values.data(), block.size(), components,
            to + (block.begin - rows.begin) * components);
    }
  });
}

void read_exactly(const Quantity& quantity, Rows rows, hid_t number_type, void* to) {
  if (!is_stored(quantity)) {
    throw std::invalid_argument("binnacle::hdf5::read: " + quantity.field.name +
                                " is computed, and needs a floating-point View");
  }
  read_term(quantity.terms.front(), rows, number_type, to);
}

void release(const Quantity& quantity) {
  for (const Term& term : quantity.terms) {
    if (term.array) term.array->release();
  }
}

}  // namespace binnacle::hdf5::detail
