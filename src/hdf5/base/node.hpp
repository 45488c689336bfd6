// The groups and datasets of a file that is being read.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {

/// Device and inode.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

/// None if there is no such file.
std::optional<FileId> file_id(const std::string& name);

/// The POSIX descriptor of an open HDF5 file; none if it has another driver.
std::optional<int> descriptor_of(hid_t file);

/// Equal for all the paths that lead to one object: its file, and its address there.
using ObjectId = std::pair<FileId, std::string>;

struct Link {
  std::string name;
  H5L_type_t type = H5L_TYPE_HARD;
};

/// An open object, with the file and the path by which it was reached.
class Node {
 public:
  /// The root group of a file, read-only.
  static Node open(const std::string& file);

  /// What a reference in this object's file points to; none if it is null or dangling.
  std::optional<Node> dereference(H5R_type_t kind, const void* reference) const;

  operator hid_t() const { return handle_; }
  const std::string& file() const { return file_; }
  const std::string& path() const { return path_; }
  ObjectId id() const;

  /// The file that holds the object, which differs from file() behind an external link.
  std::string home() const;

  bool is_group() const;
  bool is_dataset() const;

  /// None for a missing or dangling link. A link cycle or a broken external link is an Error.
  std::optional<Node> find(const std::string& relative) const;
  Node at(const std::string& relative) const;

  /// A group's links, in the order of their creation if that is kept, or else by name.
  std::vector<Link> links() const;

  /// Of a dataset.
  Shape shape() const;
  Handle type() const;
  /// All the numbers of a small dataset.
  std::vector<double> contents() const;
  /// All the strings of a small dataset; none if it holds something else.
  std::vector<std::string> text_contents() const;

  std::vector<std::string> attribute_names() const;
  bool has(const std::string& attribute) const;
  /// Empty if the attribute is missing. Text that spells a number counts as one.
  std::vector<double> numbers(const std::string& attribute) const;
  double number(const std::string& attribute, double otherwise) const;
  /// Empty if the attribute is missing or not text.
  std::vector<std::string> texts(const std::string& attribute) const;
  std::string text(const std::string& attribute) const;

 private:
  Node(Handle handle, std::string file, std::string path)
      : handle_(std::move(handle)), file_(std::move(file)), path_(std::move(path)) {}

  std::optional<Node> child(const std::string& name) const;

  Handle handle_;
  std::string file_;
  std::string path_;
};

enum class ExternalLinks { skip, follow };

/// Calls `visit` for everything below `group`, and enters the groups for which it returns true,
/// each only once. A link cycle is an Error.
void walk(const Node& group, ExternalLinks external, const std::function<bool(const Node&)>& visit);

std::size_t element_count(hid_t space);

}  // namespace binnacle::hdf5::detail
