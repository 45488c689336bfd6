#include "hdf5/write/places.hpp"

#include <array>
#include <cstring>

#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {
namespace {

const char* const scale_users = "REFERENCE_LIST";

}  // namespace

void Places::add_moved(const ObjectId& id, const std::string& path) {
  add(id, path);
  moved_.insert(id);
}

const std::string* Places::find(const ObjectId& id) const {
  const auto found = paths_.find(id);
  return found == paths_.end() ? nullptr : &found->second;
}

void Places::translate(Values& values, const Node& source) const {
  values.for_each_reference([&](hid_t type, void* address) { translate(type, address, source); });
}

void Places::translate(hid_t type, void* reference, const Node& source) const {
  const bool is_region = check(H5Tequal(type, H5T_STD_REF_DSETREG)) > 0;
  if (!is_region && check(H5Tequal(type, H5T_STD_REF_OBJ)) == 0) {
    throw Error(source.path() + " holds references of HDF5 1.12's kind, which cannot be copied");
  }
  // A member of a compound may lie at any address.
  std::array<std::uint64_t, 2> before{};
  std::array<std::uint64_t, 2> after{};
  const std::size_t size = is_region ? sizeof(hdset_reg_ref_t) : sizeof(hobj_ref_t);
  std::memcpy(before.data(), reference, size);

  const H5R_type_t kind = is_region ? H5R_DATASET_REGION : H5R_OBJECT;
  if (const auto target = source.dereference(kind, before.data())) {
    const std::string* path = find(target->id());
    if (path == nullptr || (is_region && moved_.count(target->id()) > 0)) {
      warnings_.push_back(source.path() +
                          " refers to rows that moved or to data that are left out; those "
                          "references are now null");
    } else {
      const Handle region =
          is_region ? Handle(H5Rget_region(source, kind, before.data())) : Handle();
      check(H5Rcreate(after.data(), copy_, path->c_str(), kind, region));
    }
  }
  std::memcpy(reference, after.data(), size);
}

bool Places::copy_scale_users(const Node& scale, hid_t attribute, hid_t to) const {
  const Handle type(H5Tcopy(Handle(H5Aget_type(attribute))));
  if (class_of(type) != H5T_COMPOUND) return false;
  const std::vector<Member> members = members_of(type);
  if (members.size() != 2 || check(H5Tequal(members[0].type, H5T_STD_REF_OBJ)) == 0 ||
      !is_portable(members[1].type)) {
    return false;
  }
  const std::size_t size = size_of(type);
  std::vector<std::byte> users(size * element_count(Handle(H5Aget_space(attribute))));
  if (users.empty()) return false;
  check(H5Aread(attribute, type, users.data()));

  hsize_t kept = 0;
  for (std::size_t at = 0; at < users.size(); at += size) {
    std::byte* const reference = &users[at + members[0].offset];
    hobj_ref_t aligned = 0;
    std::memcpy(&aligned, reference, sizeof aligned);
    const auto user = scale.dereference(H5R_OBJECT, &aligned);
    if (!user || find(user->id()) == nullptr) continue;
    translate(H5T_STD_REF_OBJ, reference, scale);
    std::memmove(&users[size * kept++], &users[at], size);
  }
  if (kept > 0) write_attribute(to, scale_users, type, {kept}, users.data());
  return true;
}

void Places::copy_attributes(const Node& source, const std::string& path) const {
  const Handle object(H5Oopen(copy_, path.c_str(), H5P_DEFAULT));
  for (const std::string& name : source.attribute_names()) {
    // An earlier piece of the snapshot may have had it.
    if (check(H5Aexists(object, name.c_str())) > 0) continue;
    const Handle from(H5Aopen(source, name.c_str(), H5P_DEFAULT));
    if (name == scale_users && copy_scale_users(source, from, object)) continue;
    const Handle type(H5Tcopy(Handle(H5Aget_type(from))));
    const Handle space(H5Aget_space(from));
    Handle to(H5Acreate2(object, name.c_str(), type, space, Handle(H5Aget_create_plist(from)),
                         H5P_DEFAULT));
    if (const std::size_t count = element_count(space); count > 0) {
      Values values(type, count, source.path() + "@" + name);
      check(H5Aread(from, type, values.data()));
      translate(values, source);
      check(H5Awrite(to, type, values.data()));
    }
    to.close();
  }
  const std::string comment =
      text_from([&](char* text, std::size_t size) { return H5Oget_comment(source, text, size); });
  if (!comment.empty()) check(H5Oset_comment(object, comment.c_str()));
}

}  // namespace binnacle::hdf5::detail
