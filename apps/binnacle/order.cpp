#include "order.hpp"

#include <algorithm>
#include <numeric>

#include "binnacle/sort/runs.hpp"

namespace cli {
namespace {

using hdf5::detail::Extent;

constexpr std::uint64_t no_cell = ~std::uint64_t{0};

struct DiscardDead {
  std::uint64_t* keys;
  Column alive;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (alive(i) == 0) keys[i] = no_cell;
  }
};

/// Reads this rank's share of a set's positions, and returns the extent of all shares. They are
/// kept in `table` unless that is null.
Extent read_positions(const Job& job, const hdf5::Set& set, Table* table) {
  constexpr std::int64_t most = 8 * block_rows;
  const Rows share = job.ranks.share(set.count);
  const int columns = set.dimension;
  const bool is_direct = table != nullptr && is_on_host<Table>;
  Extent extent;
  job.ranks.together([&] {
    if (table != nullptr) *table = allocate<Table>("positions", share.size(), columns);
    const auto room =
        allocate<OnHost<Table>>("block", is_direct ? 0 : std::min(most, share.size()), columns);
    const auto read = [&](Rows rows) {
      job.report.progress(static_cast<double>(rows.begin) / static_cast<double>(share.size()));
      double* const place = table != nullptr ? table->data() + rows.begin * columns : nullptr;
      const OnHost<Table> block(is_direct ? place : room.data(), rows.size(), columns);
      extent.join(hdf5::detail::read_positions(job.file, set, share.begin + rows.begin,
                                               {block.data(), rows.size(), columns}));
      if (place != nullptr && !is_direct)
        Kokkos::deep_copy(Table(place, rows.size(), columns), block);
    };
    for_each_block(Rows{0, share.size()}, read, most);
  });
  for (const Extent& other : job.ranks.all(extent)) extent.join(other);
  return extent;
}

void discard_dead(const Job& job, const hdf5::Set& set, const Numbers& keys) {
  const Rows share = job.ranks.share(set.count);
  const auto room = allocate<Column>("alive", std::min(block_rows, share.size()));
  const auto discard = [&](Rows rows) {
    const Column alive(room.data(), rows.size());
    hdf5::read(Exec(), job.file, set, hdf5::Role::alive, alive, rows.begin);
    for_each("discard_dead", rows.size(),
             DiscardDead{keys.data() + (rows.begin - share.begin), alive});
    Exec().fence();
  };
  for_each_block(share, discard, block_rows);
}

/// The keys of this rank's share. It finds the box on the way.
Numbers read_keys(const Job& job, const hdf5::Set& set, const OrderOptions& options,
                  hdf5::Domain& box) {
  job.report.begin("read");
  Table positions;
  const Extent extent = read_positions(job, set, &positions);
  box = hdf5::detail::domain(job.file, set, [&](const hdf5::Set& other) {
    return other.path == set.path ? extent : read_positions(job, other, nullptr);
  });

  job.report.begin("keys");
  Numbers keys;
  job.ranks.together([&] {
    keys = allocate<Numbers>("keys", positions.extent(0));
    if (set.dimension == 2) {
      binnacle::curve_keys(Exec(), positions, hdf5::detail::box_of<2>(box), keys, options.curve);
    } else {
      binnacle::curve_keys(Exec(), positions, hdf5::detail::box_of<3>(box), keys, options.curve);
    }
    if (options.cells_only && set.has(hdf5::Role::alive)) discard_dead(job, set, keys);
    Exec().fence();
  });
  return keys;
}

void find_cells(const SortedKeys& sorted_keys, int shift, Order& order) {
  const auto runs = binnacle::runs(Exec(), sorted_keys, shift);
  const auto keys = to_host(runs.keys);
  std::size_t count = keys.size();
  if (count > 0 && keys(count - 1) == no_cell >> shift) --count;
  order.keys = Kokkos::subview(keys, std::pair<std::size_t, std::size_t>(0, count));
  order.offsets = Kokkos::subview(runs.offsets, std::pair<std::size_t, std::size_t>(0, count + 1));
  const auto offsets = to_host(order.offsets);
  order.counts.resize(count);
  for (std::size_t i = 0; i < count; ++i) order.counts[i] = offsets(i + 1) - offsets(i);
}

/// What the other ranks need to know of one rank's cells.
struct Summary {
  std::int64_t rows = 0;  ///< that are in a cell
  std::uint64_t first_key = no_cell;
  std::uint64_t last_key = no_cell;
  std::uint64_t first_count = 0;
  std::uint64_t last_count = 0;

  std::uint64_t rows_of(std::uint64_t key) const {
    return key == first_key ? first_count : key == last_key ? last_count : 0;
  }
};

/// Finds the cells that lie on several ranks, and completes their counts.
void join_cells(const Ranks& ranks, Order& order) {
  Summary own;
  own.rows = static_cast<std::int64_t>(
      std::accumulate(order.counts.begin(), order.counts.end(), std::uint64_t{0}));
  if (own.rows > 0) {
    own = {own.rows, order.keys(0), order.keys(order.keys.size() - 1), order.counts.front(),
           order.counts.back()};
  }
  const std::vector<Summary> all = ranks.all(own);
  if (own.rows == 0) return;
  order.counts.front() = order.counts.back() = 0;
  int first_rank = ranks.rank();
  for (int rank = ranks.size(); rank-- > 0;) {
    if (all[rank].rows_of(own.first_key) > 0) first_rank = rank;
    order.counts.front() += all[rank].rows_of(own.first_key);
    if (own.last_key != own.first_key) order.counts.back() += all[rank].rows_of(own.last_key);
  }
  if (first_rank < ranks.rank()) {
    order.first = {{0, static_cast<std::int64_t>(own.first_count)}, first_rank};
  }
  if (order.num_cells() > order.first_own() && order.counts.back() > own.last_count) {
    order.last = {{own.rows - static_cast<std::int64_t>(own.last_count), own.rows}, ranks.rank()};
  }
}

void write_index(Job& job, const hdf5::Set& set, const OrderOptions& options, const Order& order) {
  const Indices counts = order.own(order.counts.data());
  const std::vector<std::int64_t> of_ranks = job.ranks.all(counts.rows);
  const std::int64_t num_cells = std::accumulate(of_ranks.begin(), of_ranks.end(), std::int64_t{0});
  const hdf5::detail::CellGrid grid{order.box, options.curve == binnacle::Curve::hilbert,
                                    options.level};
  job.ranks.on_leader([&] { hdf5::detail::begin_cells(*job.writer, set, grid, num_cells); });
  job.write_cells(set, "key", order.own(order.keys.data()));
  job.write_cells(set, "count", counts);
  if (!options.cells_only) {
    const std::uint64_t* const end = counts.data + counts.rows;
    const auto rows = job.ranks.all(std::accumulate(counts.data, end, std::uint64_t{0}));
    std::vector<std::uint64_t> offsets(static_cast<std::size_t>(counts.rows));
    std::exclusive_scan(
        counts.data, end, offsets.begin(),
        std::accumulate(rows.begin(), rows.begin() + job.ranks.rank(), std::uint64_t{0}));
    job.write_cells(set, "offset", Indices{offsets.data(), counts.rows});
  }
  job.report.note(set.path + ": " + std::to_string(set.count) + " particles, " +
                  std::to_string(num_cells) + " occupied cells at level " +
                  std::to_string(options.level));
}

}  // namespace

Order find_order(Job& job, const hdf5::Set& set, const OrderOptions& options) {
  Order order;
  Numbers keys = read_keys(job, set, options, order.box);

  job.report.begin("sort");
  const int finest = hdf5::detail::finest_level(set.dimension);
  const int shift = set.dimension * (finest - options.level);
  binnacle::SortOptions window;
  window.begin_bit = options.cells_only ? shift : 0;
  // One bit above the curve's puts the rows that are in no cell last.
  window.end_bit = set.dimension * finest + 1;
  SortedKeys sorted;
  order.shuffle = job.ranks.sort(keys, job.ranks.share(set.count), window, sorted);
  keys = {};

  job.report.begin("index");
  job.ranks.together([&] { find_cells(sorted, shift, order); });
  join_cells(job.ranks, order);
  write_index(job, set, options, order);
  return order;
}

}  // namespace cli
