// H5MD 1.0 and 1.1.
#include <algorithm>
#include <cmath>

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The frame that is read: its place among the frames of the positions, and its step.
struct Moment {
  std::int64_t frame = 0;
  double step = 0;
};

/// The dataset of a time-dependent element.
std::optional<Node> value_of(const Node& element) {
  auto value = element.find("value");
  return value && has_rows(*value) ? value : std::nullopt;
}

std::int64_t num_frames(const Node& value) { return static_cast<std::int64_t>(value.shape()[0]); }

/// The step or the time of a frame, from a list or a fixed interval.
class Steps {
 public:
  explicit Steps(const Node& element, const std::string& name = "step") {
    const auto step = element.find(name);
    if (!step) return;
    if (has_rows(*step)) {
      list_ = step->contents();
    } else if (const auto interval = step->contents(); !interval.empty()) {
      interval_ = interval.front();
      offset_ = step->number("offset", 0);
    }
  }

  double at(std::int64_t frame) const {
    if (list_.empty()) return offset_ + interval_ * static_cast<double>(frame);
    return static_cast<std::size_t>(frame) < list_.size() ? list_[frame] : NAN;
  }

 private:
  std::vector<double> list_;
  double interval_ = 1;
  double offset_ = 0;
};

/// The element's frame at that moment; none if it was not sampled then.
std::optional<std::int64_t> frame_at(const Node& element, Moment moment) {
  const Steps steps(element);
  const std::int64_t count = num_frames(*value_of(element));
  if (moment.frame < count && steps.at(moment.frame) == moment.step) return moment.frame;
  for (std::int64_t frame = 0; frame < count; ++frame) {
    if (steps.at(frame) == moment.step) return frame;
  }
  // Some writers store what never changes as a single frame.
  const std::vector<std::string> lasting = {"mass", "species", "charge", "id", "edges"};
  if (count == 1 && std::count(lasting.begin(), lasting.end(), name_of(element.path())) > 0) {
    return 0;
  }
  return std::nullopt;
}

Moment choose_moment(const Node& group, const Request& request, SetLayout& set) {
  const auto named = request.positions_of(set.info.path);
  auto element = named.empty() ? std::nullopt : group.find(named.front());
  if (!element) element = group.find("position");
  const auto value = element ? value_of(*element) : std::nullopt;
  if (!value || num_frames(*value) == 0) return {};

  set.choose_frame(request, num_frames(*value));
  const double step = Steps(*element).at(*set.info.frame);
  if (!(std::abs(step) < 0x1p63)) {
    throw Error(element->path() + " has no step for frame " + std::to_string(*set.info.frame));
  }
  set.info.step = static_cast<std::int64_t>(step);
  if (element->find("step")) set.info.step_number = set.info.step;
  if (element->find("time")) set.set_time(Steps(*element, "time").at(*set.info.frame));
  return {*set.info.frame, step};
}

void add_elements(const Node& group, Moment moment, SetLayout& set) {
  walk(group, ExternalLinks::follow, [&](const Node& node) {
    const std::string name = relative_to(node.path(), set.info.path);
    if (name == "box") return false;
    if (has_rows(node)) set.add_column(std::make_shared<Array>(node), name);
    const auto value = value_of(node);
    if (!value) return true;
    if (value->shape().size() < 2 || num_frames(*value) == 0) return false;
    const auto array = std::make_shared<Array>(*value, 1);
    if (const auto frame = frame_at(node, moment)) {
      set.add_column(array, name, /*frame_axis=*/0, *frame);
    } else {
      set.add_array(array);
    }
    return false;
  });
}

/// A vector or a matrix; empty if there is none for that moment.
std::vector<double> read_edges(const Node& box, Moment moment) {
  const auto edges = box.find("edges");
  if (!edges) return box.numbers("edges");
  const auto value = value_of(*edges);
  if (!value) return edges->contents();
  const auto frame = frame_at(*edges, moment);
  if (!frame) return {};
  const Array frames(*value);
  if (frames.row_elements() > 9) return {};
  std::vector<double> numbers(static_cast<std::size_t>(frames.row_elements()));
  frames.read(0, {*frame, *frame + 1}, H5T_NATIVE_DOUBLE, numbers.data());
  return numbers;
}

void add_box(const Node& box, Moment moment, SetLayout& set) {
  // Writers that go from angles to a matrix in single precision leave this much off the diagonal.
  constexpr double noise = 1e-6;
  const std::size_t dimension = set.info.axes.size();
  const auto boundary = box.texts("boundary");
  const auto edges = read_edges(box, moment);
  const bool is_matrix = edges.size() == dimension * dimension;
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    set.box.periodic[axis] = axis < boundary.size() && lower_case(boundary[axis]) == "periodic";
    if (!is_matrix && edges.size() != dimension) {
      set.box_problem = box.path() + " has no edges for step " + std::to_string(set.info.step) +
                        ": give ReadOptions::box, or ReadOptions::periodic = \"\"";
      continue;
    }
    set.box.upper[axis] = edges[is_matrix ? axis * (dimension + 1) : axis];
    for (std::size_t other = 0; is_matrix && other < dimension; ++other) {
      if (other != axis &&
          std::abs(edges[axis * dimension + other]) > noise * set.box.upper[axis]) {
        set.box_problem = box.path() +
                          " is skewed, and only rectangular boxes can be periodic: give "
                          "ReadOptions::periodic = \"\"";
      }
    }
  }
}

/// Rows whose id is the dataset's own fill value are vacant.
void add_vacancies(const Quantity& id, SetLayout& set) {
  const Handle creation(H5Dget_create_plist(id.terms.front().array->prototype()));
  H5D_fill_value_t kind{};
  check(H5Pfill_value_defined(creation, &kind));
  if (kind != H5D_FILL_VALUE_USER_DEFINED || id.field.components != 1) return;
  double vacant = 0;
  check(H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &vacant));
  set.role(Role::alive) = mapped(id, [=](double value) { return value != vacant; });
}

/// Whether a list of bonds or angles is about `group`. One that names no group is about any.
bool refers_to(const Node& list, const Node& group) {
  const char* const attribute = "particles_group";
  if (!list.has(attribute)) return true;
  if (const std::string name = list.text(attribute); !name.empty()) {
    return name_of(name) == name_of(group.path());
  }
  const Handle opened(H5Aopen(list, attribute, H5P_DEFAULT));
  hobj_ref_t reference = 0;
  if (element_count(Handle(H5Aget_space(opened))) != 1) return true;
  check(H5Aread(opened, H5T_STD_REF_OBJ, &reference));
  const auto target = list.dereference(H5R_OBJECT, &reference);
  return !target || target->id() == group.id();
}

/// Without ids, whatever names a particle names its row.
void add_row_users(const Node& root, const Node& group, SetLayout& set) {
  set.caution_of_row_numbers();
  const auto connectivity = root.find("connectivity");
  if (!connectivity) return;
  const bool is_only_set = root.at("particles").links().size() == 1;
  walk(*connectivity, ExternalLinks::follow, [&](const Node& node) {
    const auto value = node.is_dataset() ? node : value_of(node);
    if (!value) return true;
    const Node& owner = value->has("particles_group") ? *value : node;
    if (!refers_to(owner, group)) return false;
    // Where it may be about another set, it can be neither kept nor rebuilt.
    const bool is_certain = is_only_set || owner.has("particles_group");
    const bool is_list = is_certain && class_of(value->type()) == H5T_INTEGER;
    (is_list ? set.row_lists : set.stale).push_back(is_list ? value->path() : node.path());
    return false;
  });
}

void describe_group(const Node& root, const Node& group, const Request& request, SetLayout& set) {
  const Moment moment = choose_moment(group, request, set);
  add_elements(group, moment, set);
  if (set.field("position") != nullptr) set.assign_positions({"position"});
  if (set.info.axes.empty()) set.info.axes = "xyz";
  set.assign(Role::mass, {"mass"}, 1);
  set.assign(Role::velocity, {"velocity"}, static_cast<std::int64_t>(set.info.axes.size()));
  if (const auto box = group.find("box")) add_box(*box, moment, set);
  if (const Quantity* id = set.field("id")) add_vacancies(*id, set);
  set.essential = {"id"};
  if (!group.find("id")) add_row_users(root, group, set);
}

}  // namespace

std::optional<Layout> describe_h5md(const Node& root, const Request& request) {
  if (!root.find("h5md")) return std::nullopt;
  Layout layout;
  layout.format = "H5MD";
  const auto particles = root.find("particles");
  for (const Link& link : particles ? particles->links() : std::vector<Link>()) {
    const auto group = particles->find(link.name);
    if (!group || !group->is_group()) continue;
    layout.add_set(group->path(),
                   [&](SetLayout& set) { describe_group(root, *group, request, set); });
    const Set& info = layout.sets.back().info;
    layout.has_time_axis = layout.has_time_axis || info.frame || info.num_frames > 1;
  }
  return layout;
}

}  // namespace binnacle::hdf5::detail
