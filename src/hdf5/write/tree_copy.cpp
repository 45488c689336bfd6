#include "hdf5/write/tree_copy.hpp"

#include <algorithm>
#include <set>

#include "hdf5/base/text.hpp"
#include "hdf5/data/storage.hpp"
#include "hdf5/write/datasets.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// A link by its group and name, which no other path to that group changes.
using LinkId = std::pair<ObjectId, std::string>;

/// An array, and the set whose order it takes.
struct Claim {
  std::size_t set = 0;
  ArrayPtr array;
};

class TreeCopy {
 public:
  TreeCopy(const Layout& layout, const CopyPlan& plan, hid_t copy, Places& places,
           std::vector<std::string>& warnings)
      : layout_(layout),
        plan_(plan),
        copy_(copy),
        places_(places),
        warnings_(warnings),
        targets_(layout.sets.size()) {
    for (std::size_t set = 0; set < layout.sets.size(); ++set) {
      for (const ArrayPtr& array : layout.sets[set].arrays) users_[array->id()].insert(set);
    }
  }

  std::vector<std::vector<Target>> run() {
    for (const std::string& file : layout_.files) {
      in_context("cannot copy " + file, [&] { copy_file(Node::open(file)); });
    }
    for (std::size_t set = 0; set < layout_.sets.size(); ++set) {
      for (const ArrayPtr& array : layout_.sets[set].arrays) {
        if (plan_.rows[set] && plan_.fields.keeps(*array) && made_.count({set, array->id()}) == 0) {
          throw Error(array->path() + " is a link into data that are left out");
        }
      }
    }
    return targets_;
  }

 private:
  /// Attributes and references wait for the whole tree, since they may point anywhere in it.
  struct Unfinished {
    std::string source;
    std::string path;
    bool needs_contents = false;
  };

  void copy_file(const Node& root) {
    unfinished_.clear();
    unfinished_.push_back({"/", "/"});
    places_.add(root.id(), "/");
    left_out_.insert({root.id(), "binnacle"});
    for (const std::string& path : plan_.left_out) {
      if (root.find(path)) left_out_.insert(link_to(root, path));
    }
    for (const std::string& path : plan_.edited) {
      if (const auto object = bring_in(root, path)) edited_.insert(object->id());
    }
    for (std::size_t set = 0; set < layout_.sets.size(); ++set) {
      for (const ArrayPtr& array : layout_.sets[set].arrays) {
        if (plan_.fields.keeps(*array)) stake(root, {set, array});
      }
    }
    copy_links(root, "/");
    for (const Unfinished& object : unfinished_) {
      in_context("cannot copy " + object.source, [&] {
        const Node source = root.at(object.source);
        if (object.needs_contents) copy_contents(source, object.path);
        places_.copy_attributes(source, object.path);
      });
    }
  }

  static LinkId link_to(const Node& root, const std::string& path) {
    return {root.at(parent_of(path)).id(), name_of(path)};
  }

  /// The object at `path`. Links on the way that lead out of the file will be replaced by copies.
  std::optional<Node> bring_in(const Node& root, const std::string& path) {
    auto object = root.find(path);
    const FileId own = root.id().first;
    for (std::string part = path; object && part != "/"; part = parent_of(part)) {
      if (root.at(part).id().first != own) followed_.insert(link_to(root, part));
    }
    return object;
  }

  /// An array is rewritten where it lies, and links to it stay. But if two sets share it, or it is
  /// in another file, it takes the place of the set's link.
  void stake(const Node& root, const Claim& claim) {
    const auto& users = users_.at(claim.array->id());
    const auto moves = [&](std::size_t set) { return plan_.rows[set].has_value(); };
    if (std::none_of(users.begin(), users.end(), moves)) return;
    const std::string& path = claim.array->path();
    const auto dataset = bring_in(root, path);
    if (!dataset) return;
    if (users.size() == 1 && dataset->id().first == root.id().first) {
      by_object_.emplace(dataset->id(), claim);
      return;
    }
    const Claim& first = by_link_.emplace(link_to(root, path), claim).first->second;
    if (first.set != claim.set) {
      throw Error(parent_of(path) + " is one group in two sets, which need different orders");
    }
    if (users.size() > 1) {
      warnings_.push_back(path + " is shared with another set, and gets a copy of its own");
    }
  }

  void copy_links(const Node& group, const std::string& path) {
    const ObjectId id = group.id();
    for (const Link& link : group.links()) {
      if (left_out_.count({id, link.name}) > 0) continue;
      in_context("cannot copy " + join(group.path(), link.name), [&] {
        copy_link(group, {id, link.name}, link.type, join(path, link.name));
      });
    }
  }

  void copy_link(const Node& group, const LinkId& link, H5L_type_t type, const std::string& path) {
    const char* const name = link.second.c_str();
    H5L_info_t info{};
    check(H5Lget_info(group, name, &info, H5P_DEFAULT));
    const Handle creation(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_char_encoding(creation, info.cset));

    // It exists already if an earlier piece of the snapshot had it.
    const bool exists = check(H5Lexists(copy_, path.c_str(), H5P_DEFAULT)) > 0;
    const bool is_followed = followed_.count(link) > 0;
    if (type != H5L_TYPE_HARD && !is_followed && by_link_.count(link) == 0) {
      if (!exists) check(H5Lcopy(group, name, copy_, path.c_str(), creation, H5P_DEFAULT));
      return;
    }
    if (type > H5L_TYPE_SOFT) {
      warnings_.push_back(path + " is an external link, and the output holds a copy of its target");
    }
    const Node source = group.at(link.second);
    const Claim* claim = claim_on(link, source.id());
    if (exists) {
      merge(source, path, claim);
    } else if (claim != nullptr) {
      place(source, *claim, path, creation);
    } else if (const std::string* first = places_.find(source.id())) {
      link_again(*first, path, creation);
    } else {
      places_.add(source.id(), path);
      copy_object(source, path, creation);
    }
  }

  const Claim* claim_on(const LinkId& link, const ObjectId& object) const {
    if (const auto found = by_link_.find(link); found != by_link_.end()) return &found->second;
    const auto found = by_object_.find(object);
    return found == by_object_.end() ? nullptr : &found->second;
  }

  void link_again(const std::string& first, const std::string& path, hid_t creation) const {
    check(H5Lcreate_hard(copy_, first.c_str(), copy_, path.c_str(), creation, H5P_DEFAULT));
  }

  void merge(const Node& source, const std::string& path, const Claim* claim) {
    const bool is_group = source.is_group() && groups_.count(path) > 0;
    if (is_group || claim != nullptr) unfinished_.push_back({source.path(), path});
    if (is_group) {
      places_.add(source.id(), path);
      copy_links(source, path);
    } else if (claim == nullptr && source.is_dataset()) {
      warnings_.push_back(path + " is not per particle, and is taken from the first file with it");
    }
  }

  void place(const Node& source, const Claim& claim, const std::string& path, hid_t creation) {
    const Array& array = *claim.array;
    const auto [made, is_new] = made_.emplace(std::pair(claim.set, array.id()), path);
    if (!is_new) {
      link_again(made->second, path, creation);
      return;
    }
    const auto rows = plan_.rows[claim.set];
    if (!rows) {
      copy_object(source, path, creation);
      return;
    }
    Shape shape = array.shape();
    shape[array.row_axis()] = static_cast<hsize_t>(*rows);
    create_like(array.prototype(), plan_.fields.type_of(array), shape, copy_, path, creation,
                warnings_)
        .close();
    if (users_.at(array.id()).size() == 1) places_.add_moved(source.id(), path);
    targets_[claim.set].push_back({claim.array, path});
    unfinished_.push_back({source.path(), path});
  }

  /// H5Ocopy keeps the encoded bytes, but also whatever in a dataset points outside it.
  bool needs_rebuilding(const Node& dataset) const {
    return edited_.count(dataset.id()) > 0 || holds_references(dataset.type()) ||
           is_virtual(Handle(H5Dget_create_plist(dataset)));
  }

  void copy_object(const Node& source, const std::string& path, hid_t creation) {
    const bool rebuilds = source.is_dataset() && needs_rebuilding(source);
    unfinished_.push_back({source.path(), path, rebuilds});
    if (source.is_group()) {
      Handle(H5Gcreate2(copy_, path.c_str(), creation, creation_list(H5P_GROUP_CREATE, &source),
                        H5P_DEFAULT))
          .close();
      groups_.insert(path);
      copy_links(source, path);
    } else if (rebuilds) {
      verify_storage(source);
      create_like(source, source.type(), source.shape(), copy_, path, creation, warnings_).close();
    } else {
      const Handle options(H5Pcreate(H5P_OBJECT_COPY));
      check(H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG));
      copy_encoded(source, copy_, path, options, creation);
    }
  }

  /// Goes in slabs along the first axis, since a virtual dataset may be of any size.
  void copy_contents(const Node& source, const std::string& path) const {
    constexpr std::size_t slab_bytes = std::size_t{1} << 25;
    const Handle type = source.type();
    const std::size_t count = element_count(Handle(H5Dget_space(source)));
    if (count == 0) return;
    Handle dataset(H5Dopen2(copy_, path.c_str(), H5P_DEFAULT));
    const Chunking from = verify_storage(source);
    const Chunking to = Chunking::of(dataset);
    Block slab = Block::whole(source);
    const std::size_t rows = slab.count.empty() ? 1 : slab.count[0];
    const std::size_t unit = to.chunk.empty() ? 1 : to.chunk[0];
    const std::size_t at_once = unit * (slab_bytes / (count / rows * size_of(type) * unit) + 1);
    for (std::size_t first = 0; first < rows; first += at_once) {
      const std::size_t taken = std::min(at_once, rows - first);
      if (!slab.count.empty()) {
        slab.start[0] = first;
        slab.count[0] = taken;
      }
      Values values(type, count / rows * taken, source.path());
      read_block(source, from, slab, type, values.data());
      places_.translate(values, source);
      write_block(dataset, to, slab, type, values.data());
    }
    dataset.close();
  }

  const Layout& layout_;
  const CopyPlan& plan_;
  hid_t copy_;
  Places& places_;
  std::vector<std::string>& warnings_;

  std::map<ObjectId, std::set<std::size_t>> users_;  ///< the sets that have each array
  std::map<ObjectId, Claim> by_object_;
  std::map<LinkId, Claim> by_link_;
  std::set<LinkId> left_out_;
  std::set<LinkId> followed_;
  std::set<ObjectId> edited_;

  std::map<std::pair<std::size_t, ObjectId>, std::string> made_;  ///< by set and array
  std::set<std::string> groups_;
  std::vector<Unfinished> unfinished_;
  std::vector<std::vector<Target>> targets_;
};

}  // namespace

std::vector<std::vector<Target>> copy_tree(const Layout& layout, const CopyPlan& plan, hid_t copy,
                                           Places& places, std::vector<std::string>& warnings) {
  return TreeCopy(layout, plan, copy, places, warnings).run();
}

}  // namespace binnacle::hdf5::detail
