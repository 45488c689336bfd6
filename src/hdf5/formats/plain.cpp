// Finds the sets in a file of plain columns and compound tables.
#include "hdf5/formats/plain.hpp"

#include <algorithm>
#include <set>

#include "hdf5/base/text.hpp"

namespace binnacle::hdf5::detail {
namespace {

class Finder {
 public:
  Finder(const Node& root, Request request)
      : root_(root), request_(std::move(request)), survey_(root, request_.options.sets) {
    layout_.format = "plain";
    layout_.warnings = survey_.warnings();
  }

  Layout find() {
    find_sets();
    if (!request_.options.positions.empty()) return layout_;
    if (layout_.sets.empty() && !undecided_.empty()) throw Error(undecided_.front());
    for (const std::string& problem : undecided_) {
      layout_.warnings.push_back(problem + "; it is no set until then");
    }
    if (!layout_.sets.empty()) return layout_;

    const std::string path = only_shaped_like_positions(survey_.free_within("/"), root_.file());
    request_.options.positions = {path};
    find_sets();
    layout_.warnings.push_back(path +
                               " is taken as the positions by its shape alone: give "
                               "ReadOptions::positions to confirm or change that");
    return layout_;
  }

 private:
  /// None if the group or dataset at `path` has no positions among these columns.
  std::optional<PlainSet> examine(const std::string& path, const Columns& columns) {
    PlainSet found;
    found.columns = columns;
    found.items = items_of(columns, path);
    const Candidate named = request_.positions_of(path);
    found.is_named = !named.empty() && std::all_of(named.begin(), named.end(), [&](auto& name) {
      return item_named(found.items, name) != nullptr;
    });
    // A full path names the set that holds it, and not each group above that.
    if (found.is_named && request_.options.positions[0].rfind('/', 0) == 0) {
      const std::string& holder = item_named(found.items, named[0])->column->path;
      found.is_named = holder == path || named[0].find('/') == std::string::npos;
    }
    const std::optional<int> axis = request_.particle_axis(path);
    found.positions =
        found.is_named ? std::vector<Candidate>{named} : positions_among(found.items, axis);
    if (found.positions.empty()) return std::nullopt;

    found.reading = reading_of(found.items, found.positions.front(), axis);
    const auto& asked = request_.options.sets;
    const bool is_asked =
        std::any_of(asked.begin(), asked.end(), [&](auto& name) { return join(name, "") == path; });
    if (found.reading.arrangement || found.is_named || is_asked) return found;
    // It may be no set at all, but the x and y of a mesh.
    undecided_.push_back(found.reading.problem);
    return std::nullopt;
  }

  /// The datasets of a group that may be sets by themselves: compounds, and arrays whose labels
  /// would give the group several positions.
  Columns tables_in(const std::string& group) const {
    Columns tables;
    Columns labelled;
    for (const Column* column : survey_.in(group)) {
      if (column->is_compound) tables.push_back(column);
      if (!column->labels.empty() && !positions_among(items_of({column}, group)).empty()) {
        labelled.push_back(column);
      }
    }
    if (labelled.size() < 2) return tables;
    std::vector<Item> unlabelled = items_of(survey_.in(group), group);
    unlabelled.erase(std::remove_if(unlabelled.begin(), unlabelled.end(),
                                    [](const Item& item) { return item.is_label; }),
                     unlabelled.end());
    if (positions_among(unlabelled).empty()) {
      tables.insert(tables.end(), labelled.begin(), labelled.end());
    }
    return tables;
  }

  void find_sets() {
    for (const std::string& group : survey_.groups()) {
      for (const Column* table : tables_in(group)) {
        const auto found = survey_.is_free(*table) ? examine(table->path, {table}) : std::nullopt;
        if (!found) continue;
        if (tables_.insert(root_.at(table->path).id()).second) add_table(table->path, *found);
        survey_.take(*table);
      }
      if (const auto found = examine(group, survey_.free_within(group))) add_group(group, *found);
    }
    for (const SetLayout& set : layout_.sets) {
      layout_.has_time_axis = layout_.has_time_axis || set.info.frame;
    }
  }

  void add_table(const std::string& path, const PlainSet& found) {
    layout_.add_set(path, [&](SetLayout& set) {
      describe_plain_set(root_, request_, found, survey_, set);
      set.stale = {join(parent_of(path), "_i_" + name_of(path))};
    });
    layout_.counters.push_back(count_of(path, path, "NROWS"));
  }

  void add_group(const std::string& path, const PlainSet& found) {
    layout_.add_set(path, [&](SetLayout& set) {
      describe_plain_set(root_, request_, found, survey_, set);
      layout_.counters.push_back(count_of(path, path, "number_of_particles"));
      set.essential = {"keys", "itype"};  // of AMUSE and of Phantom
      add_phantom(root_, set, layout_.counters);
    });
  }

  const Node& root_;
  Request request_;
  Survey survey_;
  Layout layout_;
  std::set<ObjectId> tables_;
  std::vector<std::string> undecided_;  ///< the problems of positions that need a particle axis
};

}  // namespace

Layout describe_plain(const Node& root, const Request& request) {
  return Finder(root, request).find();
}

}  // namespace binnacle::hdf5::detail
