#include "hdf5/data/fields.hpp"

#include <numeric>

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {
namespace {

std::string below(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + "/" + inner;
}

/// Whether these are single numbers with the names x, y and perhaps z.
bool are_axes(const std::vector<Member>& members) {
  for (std::size_t axis = 0; axis < members.size(); ++axis) {
    if (axis > 2 || lower_case(members[axis].name) != std::string(1, "xyz"[axis]) ||
        numbers_in(members[axis].type) != 1) {
      return false;
    }
  }
  return members.size() > 1;
}

/// The quantities in one value of `type`, which is reached through the members in `path`. Their
/// terms have no array yet.
std::vector<Quantity> parts_of(hid_t type, const std::vector<std::string>& path = {}) {
  const std::string name = std::accumulate(path.begin(), path.end(), std::string(), below);
  if (class_of(type) != H5T_COMPOUND) {
    Term term;
    term.members = path;
    term.element = array_shape(type);
    term.width = numbers_in(type);
    return {{{name, type_name(type), term.width}, {term}}};
  }
  std::vector<Quantity> parts;
  const std::vector<Member> members = members_of(type);
  for (const Member& member : members) {
    std::vector<std::string> inner = path;
    inner.push_back(member.name);
    for (Quantity& part : parts_of(member.type, inner)) parts.push_back(std::move(part));
  }
  if (!path.empty() && are_axes(members)) parts.push_back(stack(parts, name));
  return parts;
}

/// The row-major places in the axes from `begin` to `end` of a shape. Only those of one frame are
/// taken if the frame axis is among these axes.
std::vector<std::int64_t> places_in(const Shape& shape, int begin, int end,
                                    std::optional<int> frame_axis, std::int64_t frame) {
  std::vector<std::int64_t> places = {0};
  for (int axis = begin; axis < end; ++axis) {
    const auto extent = static_cast<std::int64_t>(shape[axis]);
    const Rows taken = frame_axis == axis ? Rows{frame, frame + 1} : Rows{0, extent};
    std::vector<std::int64_t> longer;
    for (const std::int64_t place : places) {
      for (std::int64_t i = taken.begin; i < taken.end; ++i) longer.push_back(place * extent + i);
    }
    places = std::move(longer);
  }
  return places;
}

/// Makes a term of one value into a term of one row of the array.
Term widened(Term term, const ArrayPtr& array, std::optional<int> frame_axis, std::int64_t frame) {
  const std::int64_t numbers = term.width;
  term.array = array;
  term.width = numbers * array->row_elements();
  if (frame_axis <= array->row_axis()) return term;
  const auto rank = static_cast<int>(array->shape().size());
  for (const std::int64_t place :
       places_in(array->shape(), array->row_axis() + 1, rank, frame_axis, frame)) {
    for (std::int64_t i = 0; i < numbers; ++i) term.columns.push_back(place * numbers + i);
  }
  term.width = static_cast<std::int64_t>(term.columns.size());
  return term;
}

}  // namespace

std::vector<Field> fields_in(hid_t type) {
  std::vector<Field> fields;
  for (const Quantity& part : parts_of(type)) fields.push_back(part.field);
  return fields;
}

std::vector<Quantity> quantities_of(const ArrayPtr& array, const std::string& name,
                                    std::optional<int> frame_axis, std::int64_t frame) {
  // Each slab takes a term of its own, so an array with more than this is moved but not read.
  constexpr std::int64_t most_slabs = 1 << 16;
  const bool leads = frame_axis && *frame_axis < array->row_axis();
  const auto frames = static_cast<std::int64_t>(leads ? array->shape()[*frame_axis] : 1);
  std::vector<std::int64_t> slabs;
  if (array->frames() > 0 && array->frames() / frames <= most_slabs) {
    slabs = places_in(array->shape(), 0, array->row_axis(), frame_axis, frame);
  }

  std::vector<Quantity> quantities;
  for (const Quantity& part : parts_of(array->type())) {
    Quantity whole{{below(name, part.field.name), part.field.type, 0}, {}};
    for (const std::int64_t slab : slabs) {
      for (const Term& term : part.terms) {
        Term& wide = whole.terms.emplace_back(widened(term, array, frame_axis, frame));
        wide.frame = slab;
        wide.first = whole.field.components;
        whole.field.components += wide.width;
      }
    }
    if (slabs.empty()) whole.terms = {widened(part.terms.front(), array, std::nullopt, 0)};
    quantities.push_back(std::move(whole));
  }
  return quantities;
}

Quantity component_of(const Quantity& quantity, std::int64_t component, const std::string& name) {
  Quantity result{{name, quantity.field.type, 1}, {}};
  for (const Term& term : quantity.terms) {
    const std::int64_t own = term.use == Term::Use::multiply ? 0 : component - term.first;
    if (own < 0 || own >= term.width) continue;
    Term& narrow = result.terms.emplace_back(term);
    if (term.width > 1) narrow.columns = {term.columns.empty() ? own : term.columns[own]};
    narrow.width = 1;
    narrow.first = 0;
  }
  return result;
}

}  // namespace binnacle::hdf5::detail
