#include "hdf5/base/values.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "hdf5/base/system.hpp"

namespace binnacle::hdf5::detail {
namespace {

using Visit = std::function<void(hid_t, void*)>;

/// Whether `type` or any type within it passes `test`.
bool contains(hid_t type, bool (*test)(hid_t)) {
  if (test(type)) return true;
  const H5T_class_t kind = class_of(type);
  if (kind == H5T_ARRAY || kind == H5T_VLEN) return contains(Handle(H5Tget_super(type)), test);
  if (kind != H5T_COMPOUND) return false;
  const auto members = members_of(type);
  return std::any_of(members.begin(), members.end(),
                     [&](const Member& member) { return contains(member.type, test); });
}

bool is_pointer(hid_t type) {
  const H5T_class_t kind = class_of(type);
  return kind == H5T_VLEN || (kind == H5T_STRING && check(H5Tis_variable_str(type)) > 0);
}

void visit_references(hid_t type, std::byte* values, std::size_t count, const Visit& visit) {
  if (!holds_references(type)) return;
  const H5T_class_t kind = class_of(type);
  const std::size_t size = size_of(type);
  const auto members = kind == H5T_COMPOUND ? members_of(type) : std::vector<Member>();
  const Handle base = kind == H5T_ARRAY || kind == H5T_VLEN ? Handle(H5Tget_super(type)) : Handle();
  for (std::byte* value = values; value != values + count * size; value += size) {
    if (kind == H5T_REFERENCE) visit(type, value);
    if (kind == H5T_ARRAY) visit_references(base, value, size / size_of(base), visit);
    if (kind == H5T_VLEN) {
      hvl_t list;
      std::memcpy(&list, value, sizeof list);
      visit_references(base, static_cast<std::byte*>(list.p), list.len, visit);
    }
    for (const Member& member : members) {
      visit_references(member.type, value + member.offset, 1, visit);
    }
  }
}

}  // namespace

H5T_class_t class_of(hid_t type) { return check(H5Tget_class(type)); }

std::size_t size_of(hid_t type) {
  const std::size_t size = H5Tget_size(type);
  if (size == 0) throw CallFailed(last_cause());
  return size;
}

std::vector<Member> members_of(hid_t compound) {
  std::vector<Member> members;
  const auto count = static_cast<unsigned>(check(H5Tget_nmembers(compound)));
  for (unsigned i = 0; i < count; ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(compound, i),
                                                        H5free_memory);
    if (!name) throw CallFailed(last_cause());
    members.push_back(
        {name.get(), H5Tget_member_offset(compound, i), Handle(H5Tget_member_type(compound, i))});
  }
  return members;
}

Shape array_shape(hid_t type) {
  if (class_of(type) != H5T_ARRAY) return {};
  Shape shape(static_cast<std::size_t>(check(H5Tget_array_ndims(type))));
  check(H5Tget_array_dims2(type, shape.data()));
  return shape;
}

std::int64_t numbers_in(hid_t type) {
  const H5T_class_t kind = class_of(type);
  if (kind != H5T_ARRAY) return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM;
  const Handle base(H5Tget_super(type));
  return numbers_in(base) == 1 ? static_cast<std::int64_t>(size_of(type) / size_of(base)) : 0;
}

std::string type_name(hid_t type) {
  const std::string bits = std::to_string(8 * size_of(type));
  switch (class_of(type)) {
    case H5T_INTEGER:
      return (check(H5Tget_sign(type)) == H5T_SGN_NONE ? "u" : "i") + bits;
    case H5T_FLOAT:
      return "f" + bits;
    case H5T_ARRAY:
      return type_name(Handle(H5Tget_super(type)));
    case H5T_STRING:
      return "string";
    case H5T_COMPOUND:
      return "compound";
    case H5T_ENUM:
      return "enum";
    default:
      return "other";
  }
}

bool holds_references(hid_t type) {
  return contains(type, [](hid_t part) { return class_of(part) == H5T_REFERENCE; });
}

bool is_portable(hid_t type) { return !holds_references(type) && !contains(type, is_pointer); }

std::byte* Room::at_least(std::size_t bytes) {
  if (bytes_ && bytes <= size_) return bytes_.get();
  bytes_.reset();
  // The system copies more slowly into memory that does not begin on a cache line.
  constexpr std::size_t line = 64;
  bytes_.reset(static_cast<std::byte*>(std::aligned_alloc(line, (bytes / line + 1) * line)));
  if (!bytes_) throw std::bad_alloc();
  size_ = bytes;
  prefer_huge_pages(bytes_.get(), bytes);
  return bytes_.get();
}

Values::Values(Handle type, std::size_t count, const std::string& what, Room* room)
    : type_(std::move(type)),
      space_(make_space({count})),
      count_(count),
      size_(size_of(type_)),
      holds_pointers_(contains(type_, is_pointer)) {
  const double bytes = static_cast<double>(count_) * static_cast<double>(size_);
  require_memory(bytes, what);
  monitor().expect(Monitor::Work::anything, bytes);
  data_ = (room != nullptr ? *room : own_).at_least(count_ * size_);
  if (holds_pointers_) std::memset(data(), 0, count_ * size_);
}

void Values::reclaim() noexcept {
  if (!holds_pointers_ || count_ == 0) return;
#if H5_VERSION_GE(1, 12, 0)
  H5Treclaim(type_, space_, H5P_DEFAULT, data());
#else
  H5Dvlen_reclaim(type_, space_, H5P_DEFAULT, data());
#endif
  std::memset(data(), 0, count_ * size_);
}

void Values::for_each_reference(const Visit& visit) {
  visit_references(type_, data(), count_, visit);
}

}  // namespace binnacle::hdf5::detail
