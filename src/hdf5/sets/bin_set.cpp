// Every quantity takes the same three steps. `read_sorted` brings a field into cell order, `sum`
// adds it up per cell, and a small kernel divides the sums.
#include <algorithm>

#include "binnacle/group/permute.hpp"
#include "binnacle/group/segmented_reduce.hpp"
#include "hdf5/sets/cell_kernels.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

void require_binnable(const File& file, const Set& set, const SetOptions& options,
                      const std::vector<std::string>& fields) {
  checked_index_of(file, set, "bin_set");
  check_region(set, options.region, "SetOptions::region");
  std::int64_t widest = 3;
  for (const Field& field : set.fields) {
    if (std::count(fields.begin(), fields.end(), field.name) > 0)
      widest = std::max(widest, field.components);
  }
  // Memory holds each particle's new place, its mass or weight, and its row of the widest field.
  require_feasible(file, set, options, 8 * (2 + static_cast<double>(widest)));
}

}  // namespace

/// The state behind a BinnedSet. Its tables of cells have a row for each cell that has particles on
/// this rank, and their sums cover the particles of all ranks. `owned` drops a first row that
/// belongs to a lower rank.
class Binning {
 public:
  explicit Binning(Order made)
      : order(std::move(made)),
        workspace_(order.exec),
        num_cells_(static_cast<std::int64_t>(order.local_offsets.size()) - 1),
        rows_in_cells_(begin_phase("index").fetch(order.local_offsets.data() + num_cells_)),
        left_out_(order.share().size() - rows_in_cells_) {
    order.ranks().add_up(&left_out_, 1);
  }

  std::int64_t left_out() const { return left_out_; }

  static BinnedSet result(Order order) {
    return BinnedSet(std::make_shared<Binning>(std::move(order)));
  }
  static Binning& of(const BinnedSet& binned) { return *binned.state_; }

  Call<Exec> begin_phase(const char* phase) const {
    order.report(phase);
    return {"hdf5::bin_set", order.exec};
  }

  template <class View, class Kernel>
  static void for_rows(const Call<Exec>& call, const char* name, const View& view,
                       const Kernel& kernel) {
    call.for_each(name, static_cast<std::int64_t>(view.extent(0)), kernel);
    wait_for(call);
  }

  RealTable new_table(const Call<Exec>& call, std::size_t rows, std::size_t columns) const {
    RealTable table;
    order.ranks().together([&] { table = allocate<RealTable>(call, "table", rows, columns); });
    return table;
  }

  RealTable owned(const RealTable& table) const {
    return rows_in(table, {order.split.first.size() > 0 ? 1 : 0, num_cells_});
  }

  /// The rows of the particles that are in a cell, in cell order.
  RealTable read_sorted(const Selector& what, std::int64_t columns) {
    last_sum_ = {};
    const Call<Exec> call = begin_phase("permute");
    if (const RowNumbers permutation = std::exchange(order.permutation, {});
        permutation.size() > 0) {
      places_ = allocate<RowNumbers>(call, "places", permutation.size());
      for_rows(call, "invert", places_, InvertPermutation{permutation, places_});
    }
    const Rows share = order.share();
    const RealTable values = new_table(call, share.size(), columns);
    // A block has about 3 MB.
    const std::int64_t most = std::min(6 * block_rows / columns + 1, share.size());
    // A process on its own scatters each block as it is read, so that it holds the field once.
    const RealTable room = new_table(call, order.exchanger ? 0 : most, columns);
    const auto read_block = [&](Rows rows) {
      const RealTable block =
          order.exchanger ? rows_in(values, rows) : rows_in(room, {0, rows.size()});
      order.report("read", static_cast<double>(rows.begin) / static_cast<double>(share.size()));
      hdf5::read(order.exec, order.file, order.set, what, block, share.begin + rows.begin);
      order.report("permute");
      if (!order.exchanger)
        unpermute(workspace_, rows_in(places_, rows), Fields<>().add(block, values));
      wait_for(call);
    };
    order.ranks().together([&] { for_each_block({0, share.size()}, read_block, most); });
    if (order.exchanger)
      order.exchanger->forward(order.exec, values.data(), sizeof(double) * columns);
    return rows_in(values, {0, rows_in_cells_});
  }

  RealTable read_sorted(Role role) {
    if (!order.set.has(role)) {
      throw Error(order.set.path + " has no " + (role == Role::mass ? "masses" : "velocities"));
    }
    return read_sorted(role, order.set.role(role).components);
  }

  /// The reproducible sums of the first `columns` columns. `weights` has a factor for each
  /// particle, or is empty.
  RealTable sum(const RealTable& values, std::size_t columns, const RealTable& weights = {}) {
    const Call<Exec> call = begin_phase("reduce");
    RealTable sums = new_table(call, num_cells_, columns);
    GroupOptions options;
    options.reproducible = true;
    // One column at a time keeps the workspace small.
    for (std::size_t c = 0; c < columns; ++c) {
      const WeightedColumn column{values.data() + (values.size() > 0 ? c : 0),
                                  static_cast<std::int64_t>(values.extent(1)), weights.data()};
      order.ranks().together([&] {
        segmented_reduce(workspace_, order.local_offsets, computed(rows_in_cells_, column),
                         Kokkos::subview(sums, Kokkos::ALL, c), Sum{}, options);
      });
      if (!order.exchanger) continue;
      const SplitCells& split = order.split;
      const std::vector<double> by_owner =
          order.exchanger->sum_split_cells(order.exec, split, column);
      const auto replace = [&](std::int64_t cell, int owner) {
        call.for_each(
            "split_cell", 1,
            binnacle::detail::Fill<double>{sums.data() + cell * columns + c, by_owner[owner]});
      };
      if (split.first.size() > 0) replace(0, split.owner_of_first);
      if (split.last.size() > 0) replace(num_cells_ - 1, order.ranks().rank());
    }
    wait_for(call);
    return sums;
  }

  /// Reads the particles' masses, unless they are held already. Weighted means need them.
  void hold_masses() {
    if (!masses_) masses_ = read_sorted(Role::mass);
    if (!cell_masses_) cell_masses_ = sum(*masses_, 1);
  }

  const RealTable& cell_masses() {
    if (!cell_masses_) hold_masses();
    return *cell_masses_;
  }

  /// By mass. `hold_masses` must come first.
  RealTable weighted_mean(const RealTable& values, std::size_t columns) {
    return weighted_mean(values, columns, *masses_, *cell_masses_);
  }

  const RealTable& sum_of(const std::string& name) {
    if (last_sum_ && last_sum_->first == name) return last_sum_->second;
    const RealTable values = read_sorted(name, make_room_for(name));
    return last_sum_.emplace(name, sum(values, values.extent(1))).second;
  }

  /// By the options' weight.
  RealTable weighted_mean_of(const std::string& name) {
    const Selector weight = weight_of({order.set}, order.options.weight);
    check_weight(order.set, weight, "SetOptions::weight");
    const std::int64_t components = make_room_for(name);
    const RealTable weights = read_sorted(weight, 1);
    return weighted_mean(read_sorted(name, components), components, weights, sum(weights, 1));
  }

  Order order;

 private:
  RealTable weighted_mean(const RealTable& values, std::size_t columns, const RealTable& weights,
                          const RealTable& cell_weights) {
    RealTable means = sum(values, columns, weights);
    for_rows(begin_phase("reduce"), "divide", means, DivideRow{means, means, cell_weights});
    return means;
  }

  /// Checks that a field can be added up, frees the masses, and returns the field's components.
  std::int64_t make_room_for(const std::string& name) {
    const Input& input = *Input::of(order.file);
    const Field& field = input.layout().sets[input.index_of(order.set)].require_field(name).field;
    if (field.components == 0) throw Error(name + " in " + order.set.path + " is not numeric");
    require_binnable(order.file, order.set, order.options, {name});
    masses_ = {};
    return field.components;
  }

  Workspace<Exec> workspace_;
  std::int64_t num_cells_;
  std::int64_t rows_in_cells_;
  std::int64_t left_out_;
  RowNumbers places_;  ///< the inverse of the order's permutation, which the first read replaces
  std::optional<RealTable> masses_;
  std::optional<RealTable> cell_masses_;
  std::optional<std::pair<std::string, RealTable>> last_sum_;
};

}  // namespace detail

using detail::Binning;
using detail::RealTable;

void check_bin_set(const File& file, const Set& set, const SetOptions& options,
                   const std::vector<std::string>& fields) {
  detail::require_binnable(file, set, options, fields);
  if (!options.weight.empty())
    detail::check_weight(set, detail::weight_of({set}, options.weight), "SetOptions::weight");
}

BinnedSet bin_set(const Kokkos::DefaultExecutionSpace& exec, const File& file, const Set& set,
                  const SetOptions& options) {
  detail::require_binnable(file, set, options, {});
  detail::Order order(exec, file, set, options, detail::Order::Purpose::cells);
  return Binning::result(std::move(order));
}

const CellIndex& BinnedSet::index() const { return state_->order.index; }

std::int64_t BinnedSet::left_out() const { return state_->left_out(); }

BinnedSet::Table BinnedSet::count() const {
  const auto call = state_->begin_phase("reduce");
  const RealTable counts = state_->new_table(call, index().keys.size(), 1);
  Binning::for_rows(call, "count", counts, detail::CountRows{counts, index().offsets});
  return counts;
}

BinnedSet::Table BinnedSet::center() const {
  const auto call = state_->begin_phase("index");
  const auto cells = detail::cells_of(index().domain, index().curve, index().level);
  const RealTable centers = state_->new_table(call, index().keys.size(), cells.dimension);
  Binning::for_rows(call, "centers", centers, detail::FindCenters{centers, index().keys, cells});
  return centers;
}

BinnedSet::Table BinnedSet::mass() const { return state_->owned(state_->cell_masses()); }

BinnedSet::Table BinnedSet::density() const {
  const Table masses = mass();
  const double volume = detail::cells_of(index().domain, index().curve, index().level).volume();
  const auto call = state_->begin_phase("reduce");
  const RealTable densities = state_->new_table(call, masses.extent(0), 1);
  Binning::for_rows(call, "divide", densities, detail::DivideRow{densities, masses, {}, volume});
  return densities;
}

BinnedSet::Table BinnedSet::center_of_mass() const {
  state_->hold_masses();
  const RealTable positions = state_->read_sorted(Role::positions);
  Binning::for_rows(state_->begin_phase("reduce"), "wrap", positions,
                    detail::WrapIntoFrame{positions, state_->order.crop});
  return state_->owned(state_->weighted_mean(positions, positions.extent(1)));
}

BinnedSet::Velocity BinnedSet::velocity() const {
  state_->hold_masses();
  const RealTable velocities = state_->read_sorted(Role::velocity);
  const RealTable means = state_->weighted_mean(velocities, velocities.extent(1));
  using detail::SquareDeviations;
  state_->begin_phase("reduce").for_each(
      "deviations",
      binnacle::detail::ceil_div<std::int64_t>(velocities.extent(0), SquareDeviations::run),
      SquareDeviations{velocities, means, state_->order.local_offsets});
  const RealTable squares = state_->weighted_mean(velocities, 1);
  Binning::for_rows(state_->begin_phase("reduce"), "root", squares, detail::TakeRoot{squares});
  return {state_->owned(means), state_->owned(squares)};
}

BinnedSet::Table BinnedSet::sum(const std::string& field) const {
  return state_->owned(state_->sum_of(field));
}

BinnedSet::Table BinnedSet::mean(const std::string& field) const {
  if (!state_->order.options.weight.empty()) return state_->owned(state_->weighted_mean_of(field));
  const Table sums = sum(field);
  const Table counts = count();
  const auto call = state_->begin_phase("reduce");
  const RealTable means = state_->new_table(call, sums.extent(0), sums.extent(1));
  Binning::for_rows(call, "divide", means, detail::DivideRow{means, sums, counts});
  return means;
}

void BinnedSet::visit(const Table& values,
                      const std::function<void(const std::array<double, 3>&, double)>& use) const {
  struct Cell {
    std::uint64_t key;
    double value;
  };
  const detail::Ranks& ranks = state_->order.ranks();
  const detail::Call<detail::Exec> call("hdf5::visit", state_->order.exec);
  std::vector<Cell> own;
  ranks.together([&] {
    call.require(values.extent(0) == index().keys.size() && values.extent(1) == 1,
                 "the values need one column, and a row for each of the ", index().keys.size(),
                 " cells");
    const auto keys = detail::stage<std::uint64_t>(call, index().keys);
    const auto numbers = detail::stage<double>(call, values);
    const std::uint64_t* const key = keys.load().data;
    const double* const number = numbers.load().data;
    own.resize(values.size());
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = {key[i], number[i]};
  });
  const auto cells = detail::cells_of(index().domain, index().curve, index().level);
  const auto use_block = [&](detail::Rows rows, const std::byte* block) {
    std::for_each_n(reinterpret_cast<const Cell*>(block), rows.size(),
                    [&](const Cell& cell) { use(cells.center_of(cell.key), cell.value); });
  };
  ranks.in_turn(own.data(), static_cast<std::int64_t>(own.size()), sizeof(Cell), use_block,
                /*in_one_block=*/false);
}

void write_set(Writer& writer, const BinnedSet& binned) {
  const detail::Order& order = Binning::of(binned).order;
  const auto write = [&](const std::string& name, const BinnedSet::Table& values) {
    order.report("write");
    write_quantity(order.exec, writer, order.set, name, values);
  };
  order.begin_writing(writer, Writer::Contents::cells);
  write("center", binned.center());
  if (!order.set.has(Role::mass)) return;
  write("mass", binned.mass());
  write("density", binned.density());
  write("center_of_mass", binned.center_of_mass());
  if (!order.set.has(Role::velocity)) return;
  const BinnedSet::Velocity velocity = binned.velocity();
  write("mean_velocity", velocity.mean);
  write("velocity_dispersion", velocity.dispersion);
}

}  // namespace binnacle::hdf5
