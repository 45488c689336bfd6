#include "hdf5/base/node.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>

#include "hdf5/base/blocks.hpp"
#include "hdf5/base/system.hpp"
#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {
namespace {

herr_t note_link(hid_t, const char* name, const H5L_info_t* info, void* links) {
  static_cast<std::vector<Link>*>(links)->push_back({name, info->type});
  return 0;
}

herr_t note_attribute(hid_t, const char* name, const H5A_info_t*, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

/// The numbers that `read(memory type, address)` gives for data of this type and space.
template <class Read>
std::vector<double> read_numbers(hid_t type, hid_t space, const std::string& what,
                                 const Read& read) {
  if (numbers_in(type) != 1 || class_of(type) == H5T_ARRAY) return {};
  const std::size_t count = element_count(space);
  require_memory(static_cast<double>(count) * sizeof(double), what);
  std::vector<double> values(count);
  if (count > 0) read(H5T_NATIVE_DOUBLE, values.data());
  return values;
}

/// The same for strings, without their padding.
template <class Read>
std::vector<std::string> read_texts(const Handle& type, hid_t space, const std::string& what,
                                    const Read& read) {
  const std::size_t count = element_count(space);
  if (class_of(type) != H5T_STRING || count == 0) return {};
  const Values values(type, count, what);
  read(type, values.data());

  const bool variable = check(H5Tis_variable_str(type)) > 0;
  const std::size_t size = size_of(type);
  std::vector<std::string> result;
  for (std::size_t i = 0; i < count; ++i) {
    const char* begin = reinterpret_cast<const char*>(values.data() + i * size);
    if (variable) std::memcpy(&begin, values.data() + i * size, sizeof begin);
    std::string value;
    if (begin != nullptr) value.assign(begin, variable ? std::strlen(begin) : strnlen(begin, size));
    result.push_back(without_trailing_blanks(value));
  }
  return result;
}

/// Ends a message about `name`, which is no file, with the name of a snapshot's first piece that
/// it may stand for: one in that folder, or one whose name begins so. Empty if there is none.
std::string hint_at_piece(const std::string& name) {
  namespace fs = std::filesystem;
  const std::array<std::string, 2> endings = {".0.hdf5", ".0.h5"};
  std::set<std::string> pieces;
  std::error_code unreadable;
  for (const std::string& ending : endings) {
    for (const std::string& base : {name, fs::path(name).replace_extension().string()}) {
      if (fs::is_regular_file(base + ending, unreadable)) pieces.insert(base + ending);
    }
    for (fs::directory_iterator entry(name, unreadable), end; entry != end;
         entry.increment(unreadable)) {
      if (ends_with(entry->path(), ending)) pieces.insert(entry->path());
    }
  }
  if (pieces.empty()) return "";
  return "; a snapshot is named by one of its pieces, such as " + *pieces.begin();
}

class Walker {
 public:
  Walker(ExternalLinks external, const std::function<bool(const Node&)>& visit)
      : external_(external), visit_(visit) {}

  void enter(const Node& group) {
    constexpr std::size_t deepest = 256;
    const ObjectId id = group.id();
    if (std::find(above_.begin(), above_.end(), id) != above_.end()) {
      throw Error(group.path() + " is a link cycle: it leads to a group that holds it");
    }
    if (above_.size() > deepest) {
      throw Error("groups are nested more than " + std::to_string(deepest) + " deep");
    }
    if (!seen_.insert(id).second) return;
    above_.push_back(id);
    for (const Link& link : group.links()) {
      if (link.type > H5L_TYPE_SOFT && external_ == ExternalLinks::skip) continue;
      const auto child = group.find(link.name);
      if (child && visit_(*child) && child->is_group()) enter(*child);
    }
    above_.pop_back();
  }

 private:
  ExternalLinks external_;
  const std::function<bool(const Node&)>& visit_;
  std::vector<ObjectId> above_;
  std::set<ObjectId> seen_;
};

}  // namespace

std::optional<FileId> file_id(const std::string& name) {
  struct stat status {};
  if (stat(name.c_str(), &status) != 0) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

std::optional<int> descriptor_of(hid_t file) {
  if (H5Pget_driver(Handle(H5Fget_access_plist(file))) != H5FD_SEC2) return std::nullopt;
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor));
  return *static_cast<int*>(descriptor);
}

std::size_t element_count(hid_t space) {
  return static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space)));
}

Node Node::open(const std::string& file) {
  return in_context("cannot open " + file, [&] {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) {
      const std::string cause = std::strerror(errno);
      throw CallFailed(cause + hint_at_piece(file));
    }
    if (!S_ISREG(status.st_mode))
      throw CallFailed("it is not a regular file" + hint_at_piece(file));
    // HDF5 keeps a file open for as long as one of its objects is.
    const Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    return Node(Handle(H5Oopen(opened, "/", H5P_DEFAULT)), file, "/");
  });
}

std::optional<Node> Node::dereference(H5R_type_t kind, const void* reference) const {
  const hid_t target = H5Rdereference2(handle_, H5P_DEFAULT, kind, reference);
  if (target < 0) return std::nullopt;
  return Node(Handle(target), file_, "the target of a reference");
}

std::string Node::home() const {
  return text_from([&](char* name, std::size_t size) { return H5Fget_name(handle_, name, size); });
}

ObjectId Node::id() const {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  check(H5Oget_info3(handle_, &info, H5O_INFO_BASIC));
  const auto& address = info.token;
#else
  H5O_info_t info{};
  check(H5Oget_info2(handle_, &info, H5O_INFO_BASIC));
  const auto& address = info.addr;
#endif
  const auto holder = file_id(home());
  if (!holder) throw Error(home() + " has disappeared");
  return {*holder, std::string(reinterpret_cast<const char*>(&address), sizeof address)};
}

bool Node::is_group() const { return check(H5Iget_type(handle_)) == H5I_GROUP; }
bool Node::is_dataset() const { return check(H5Iget_type(handle_)) == H5I_DATASET; }

std::optional<Node> Node::child(const std::string& name) const {
  const std::string path = join(path_, name);
  return in_context("cannot read " + path + " in " + file_, [&]() -> std::optional<Node> {
    if (!is_group() || check(H5Lexists(handle_, name.c_str(), H5P_DEFAULT)) == 0) return {};
    H5L_info_t link{};
    check(H5Lget_info(handle_, name.c_str(), &link, H5P_DEFAULT));
    const hid_t opened = H5Oopen(handle_, name.c_str(), H5P_DEFAULT);
    if (opened >= 0 || link.type == H5L_TYPE_HARD) return Node(Handle(opened), file_, path);
    if (last_call_looped()) throw Error(path + " is a link cycle: it never reaches an object");
    if (link.type == H5L_TYPE_SOFT) return {};
    throw Error(path + " is an external link whose target is missing");
  });
}

std::optional<Node> Node::find(const std::string& relative) const {
  std::optional<Node> node = *this;
  for (const std::string& name : split_path(relative)) {
    if (node) node = node->child(name);
  }
  return node;
}

Node Node::at(const std::string& relative) const {
  if (auto node = find(relative)) return *node;
  throw Error(file_ + " has no " + join(path_, relative));
}

std::vector<Link> Node::links() const {
  std::vector<Link> links;
  if (!is_group()) return links;
  unsigned order = 0;
  check(H5Pget_link_creation_order(Handle(H5Gget_create_plist(handle_)), &order));
  const H5_index_t index = order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
  check(H5Literate(handle_, index, H5_ITER_INC, nullptr, note_link, &links));
  return links;
}

Shape Node::shape() const { return shape_of(Handle(H5Dget_space(handle_))); }

Handle Node::type() const {
  // A copy, because a committed type would keep its file open.
  return Handle(H5Tcopy(Handle(H5Dget_type(handle_))));
}

std::vector<double> Node::contents() const {
  if (!is_dataset()) return {};
  return read_numbers(type(), Handle(H5Dget_space(handle_)), path_,
                      [&](hid_t memory, void* to) { read_whole(handle_, memory, to); });
}

std::vector<std::string> Node::text_contents() const {
  return read_texts(type(), Handle(H5Dget_space(handle_)), path_,
                    [&](hid_t memory, void* to) { read_whole(handle_, memory, to); });
}

std::vector<std::string> Node::attribute_names() const {
  std::vector<std::string> names;
  unsigned order = 0;
  if (is_group() || is_dataset()) {
    const Handle creation(is_group() ? H5Gget_create_plist(handle_) : H5Dget_create_plist(handle_));
    check(H5Pget_attr_creation_order(creation, &order));
  }
  const H5_index_t index = order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
  check(H5Aiterate2(handle_, index, H5_ITER_INC, nullptr, note_attribute, &names));
  return names;
}

bool Node::has(const std::string& attribute) const {
  return check(H5Aexists(handle_, attribute.c_str())) > 0;
}

std::vector<double> Node::numbers(const std::string& attribute) const {
  if (!has(attribute)) return {};
  if (const auto spelled = parse_number(text(attribute))) return {*spelled};
  const Handle opened(H5Aopen(handle_, attribute.c_str(), H5P_DEFAULT));
  return read_numbers(Handle(H5Aget_type(opened)), Handle(H5Aget_space(opened)), attribute,
                      [&](hid_t memory, void* to) { check(H5Aread(opened, memory, to)); });
}

double Node::number(const std::string& attribute, double otherwise) const {
  const auto values = numbers(attribute);
  return values.empty() ? otherwise : values.front();
}

std::vector<std::string> Node::texts(const std::string& attribute) const {
  if (!has(attribute)) return {};
  const Handle opened(H5Aopen(handle_, attribute.c_str(), H5P_DEFAULT));
  return read_texts(Handle(H5Aget_type(opened)), Handle(H5Aget_space(opened)), attribute,
                    [&](hid_t memory, void* to) { check(H5Aread(opened, memory, to)); });
}

std::string Node::text(const std::string& attribute) const {
  const auto values = texts(attribute);
  return values.empty() ? "" : values.front();
}

void walk(const Node& group, ExternalLinks external,
          const std::function<bool(const Node&)>& visit) {
  Walker(external, visit).enter(group);
}

}  // namespace binnacle::hdf5::detail
