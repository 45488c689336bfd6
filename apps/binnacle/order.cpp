#include "order.hpp"

#include <algorithm>

#include "binnacle/sort/runs.hpp"
#include "binnacle/sort/sort.hpp"

namespace cli {
namespace {

constexpr std::uint64_t no_cell = ~std::uint64_t{0};

struct NumberRows {
  Numbers rows;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const { rows(i) = static_cast<std::uint64_t>(i); }
};

struct DiscardDead {
  Numbers keys;
  Table alive;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (alive(i, 0) == 0) keys(i) = no_cell;
  }
};

/// Positions pass through in blocks, so that they are never all in memory.
Numbers read_keys(const Exec& exec, const hdf5::File& file, const hdf5::Set& set,
                  const OrderOptions& options, Report& report) {
  auto keys = allocate<Numbers>("keys", set.count);
  const auto keys_of = [&](const Table& block, std::int64_t first_row) {
    report.begin("keys");
    return Numbers(keys.data() + first_row, block.extent(0));
  };
  const auto add_keys = [&](const Table& positions, std::int64_t first_row) {
    const Numbers part = keys_of(positions, first_row);
    if (set.dimension == 2) {
      binnacle::curve_keys(exec, positions, hdf5::box<2>(file, set), part, options.curve);
    } else {
      binnacle::curve_keys(exec, positions, hdf5::box<3>(file, set), part, options.curve);
    }
  };
  const auto discard_dead = [&](const Table& alive, std::int64_t first_row) {
    for_each(exec, "discard_dead", static_cast<std::int64_t>(alive.size()),
             DiscardDead{keys_of(alive, first_row), alive});
  };
  read_blocks(exec, file, set, hdf5::Role::positions, set.dimension, report, add_keys);
  if (options.cells_only && set.has(hdf5::Role::alive)) {
    read_blocks(exec, file, set, hdf5::Role::alive, 1, report, discard_dead);
  }
  return keys;
}

}  // namespace

void read_blocks(const Exec& exec, const hdf5::File& file, const hdf5::Set& set,
                 const hdf5::detail::Selector& what, std::int64_t components, Report& report,
                 const std::function<void(const Table&, std::int64_t)>& use) {
  const std::int64_t most = std::min(3 * block_rows / components + 1, set.count);
  const auto room = allocate<Table>("block", most, components);
  for (std::int64_t first = 0; first < set.count; first += most) {
    report.begin("read");
    report.progress(static_cast<double>(first) / static_cast<double>(set.count));
    const Table block(room.data(), std::min(most, set.count - first), components);
    hdf5::read(exec, file, set, what, block, first);
    use(block, first);
    exec.fence();
  }
}

void require_feasible(const hdf5::Set& set, int level, double bytes_a_particle) {
  const int finest = hdf5::detail::finest_level(set.dimension);
  if (level > finest) {
    throw hdf5::Error("--level is at most " + std::to_string(finest) + " for " + set.path +
                      ", which is " + std::to_string(set.dimension) + "-D");
  }
  hdf5::detail::require_memory(bytes_a_particle * static_cast<double>(set.count),
                               set.path + ", with " + std::to_string(set.count) + " particles,");
}

Order find_order(const Exec& exec, const hdf5::File& file, const hdf5::Set& set,
                 const OrderOptions& options, hdf5::Writer& writer, Report& report) {
  Order order;
  report.begin("box");
  order.box = file.domain(set);
  const Numbers keys = read_keys(exec, file, set, options, report);

  report.begin("sort");
  const int finest = hdf5::detail::finest_level(set.dimension);
  const int shift = set.dimension * (finest - options.level);
  binnacle::SortOptions window;
  window.begin_bit = options.cells_only ? shift : 0;
  // One bit above the curve's puts the rows that are in no cell last.
  window.end_bit = set.dimension * finest + 1;
  order.permutation = allocate<Numbers>("permutation", set.count);
  for_each(exec, "number_rows", set.count, NumberRows{order.permutation});
  binnacle::sort_by_key(exec, keys, order.permutation, window);
  exec.fence();

  report.begin("index");
  const auto runs = binnacle::runs(exec, keys, shift);
  exec.fence();
  std::size_t count = runs.keys.size();
  std::uint64_t last_key = 0;
  if (count > 0) Kokkos::deep_copy(last_key, Kokkos::subview(runs.keys, count - 1));
  if (last_key == no_cell >> shift) --count;
  order.keys = Kokkos::subview(runs.keys, std::pair<std::size_t, std::size_t>(0, count));
  order.offsets = Kokkos::subview(runs.offsets, std::pair<std::size_t, std::size_t>(0, count + 1));

  const auto store = [&](const auto& box) {
    hdf5::write_cells(exec, writer, set, box, options.curve, options.level, order.keys,
                      order.offsets);
  };
  set.dimension == 2 ? store(hdf5::box<2>(file, set)) : store(hdf5::box<3>(file, set));
  report.note(set.path + ": " + std::to_string(set.count) + " particles, " + std::to_string(count) +
              " occupied cells at level " + std::to_string(options.level));
  return order;
}

}  // namespace cli
