#include "hdf5/formats/labels.hpp"

#include <algorithm>
#include <sstream>

#include "hdf5/base/text.hpp"
#include "hdf5/data/storage.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The name of the dataset that has `other` in the place of this name's `ending`, if there is one.
std::optional<std::string> partner_of(const Node& group, const std::string& name,
                                      const std::string& ending, const std::string& other) {
  if (!ends_with(name, ending)) return std::nullopt;
  const std::string partner = name.substr(0, name.size() - ending.size()) + other;
  const auto node = group.find(partner);
  return node && node->is_dataset() ? std::optional(partner) : std::nullopt;
}

/// The words of "x, y, z" or "x y z".
std::vector<std::string> words_of(std::string text) {
  std::replace(text.begin(), text.end(), ',', ' ');
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

}  // namespace

std::vector<std::string> labels_of(const Node& group, const Node& dataset) {
  const Shape shape = dataset.shape();
  if (shape.size() != 2 && shape.size() != 3) return {};
  const auto fits = [&](hsize_t count) {
    return count == shape.back() || (shape.size() == 2 && count == shape.front());
  };
  for (const char* attribute : {"columns", "column_names", "labels", "names", "fields"}) {
    std::vector<std::string> labels = dataset.texts(attribute);
    if (labels.size() == 1) labels = words_of(labels.front());
    if (!labels.empty() && fits(labels.size())) return labels;
  }
  const auto partner = partner_of(group, name_of(dataset.path()), "_values", "_items");
  if (!partner) return {};
  const Node items = group.at(*partner);
  if (items.shape().size() != 1 || !fits(items.shape().front())) return {};
  require_filters(items);
  note_filters(items);
  return items.text_contents();
}

bool lists_labels(const Node& group, const std::string& name) {
  if (partner_of(group, name, "_items", "_values")) return true;
  // pandas keeps all the columns' labels in axis0, and the distinct values of each level of an
  // index in a dataset of their own. Only axis1, or its codes, has an entry for each row.
  const bool is_of_pandas = name.rfind("axis0", 0) == 0 || name.rfind("axis1_level", 0) == 0 ||
                            (name.rfind("block", 0) == 0 && name.find("_items_") != name.npos);
  return is_of_pandas && group.find("block0_values");
}

bool is_block_of_table(const Node& group, const std::string& name) {
  return number_within(name, "block", "_values") && group.find("block0_values");
}

}  // namespace binnacle::hdf5::detail
