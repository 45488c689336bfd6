#include "hdf5/sets/order.hpp"

#include <algorithm>

#include "binnacle/sort/runs.hpp"
#include "binnacle/sort/sort.hpp"
#include "hdf5/write/output.hpp"

namespace binnacle::hdf5::detail {
namespace {

using NewKeys = Kokkos::View<std::uint64_t*>;

/// The key that `curve_keys` gives a non-finite point. It sorts last.
constexpr std::uint64_t no_cell = ~std::uint64_t{0};

struct DiscardDead {
  NewKeys keys;
  Kokkos::View<double*> alive;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (alive(i) == 0) keys(i) = no_cell;
  }
};

/// Moves the points to their places in the crop's frame, and makes the others non-finite.
struct CropPoints {
  RealTable positions;
  Crop crop;
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (int axis = 0; axis < static_cast<int>(positions.extent(1)); ++axis) {
      double& x = positions(row, axis);
      x = binnacle::detail::is_finite(x) && crop.holds(axis, x)
              ? crop.place(axis, x)
              : binnacle::detail::quiet_nan<double>();
    }
  }
};

/// Counts the offsets of a rank's own cells through all ranks. The last cell may end on a later
/// one.
struct CountThroughRanks {
  RowNumbers offsets;
  RowNumbers local_offsets;
  std::int64_t first_row;
  std::int64_t end_row;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    offsets(i) =
        i + 1 < static_cast<std::int64_t>(offsets.size()) ? first_row + local_offsets(i) : end_row;
  }
};

/// The curve keys of this rank's share. It finds the index's domain on the way.
NewKeys read_keys(const Call<Exec>& call, Order& order, bool discards_dead) {
  const Set& set = order.set;
  const Rows share = order.share();
  // Blocks bound the host memory through which a GPU gets its data.
  const auto for_blocks = [&](const auto& work) {
    for_each_block({0, share.size()}, work, 16 * block_rows);
  };
  order.report("read");
  RealTable positions;
  order.ranks().together([&] {
    positions = allocate<RealTable>(call, "positions", share.size(), set.dimension);
    for_blocks([&](Rows rows) {
      order.report("read", static_cast<double>(rows.begin) / static_cast<double>(share.size()));
      hdf5::read(order.exec, order.file, set, Role::positions, rows_in(positions, rows),
                 share.begin + rows.begin);
    });
  });
  Domain& domain = order.index.domain = order.file.domain(set);
  order.crop = crop_of(set, domain, order.options.region, "SetOptions::region");
  domain = domain_of(order.crop.frame());
  domain.dimension = set.dimension;

  order.report("keys");
  NewKeys keys;
  order.ranks().together([&] {
    keys = allocate<NewKeys>(call, "keys", share.size());
    if (!order.options.region.empty())
      call.for_each("crop", share.size(), CropPoints{positions, order.crop});
    if (set.dimension == 2) {
      curve_keys(order.exec, positions, box_of<2>(domain), keys, order.index.curve);
    } else {
      curve_keys(order.exec, positions, box_of<3>(domain), keys, order.index.curve);
    }
    wait_for(call);
    positions = {};
    if (!discards_dead) return;
    for_blocks([&](Rows rows) {
      const auto alive = allocate<Kokkos::View<double*>>(call, "alive", rows.size());
      hdf5::read(order.exec, order.file, set, Role::alive, alive, share.begin + rows.begin);
      call.for_each("discard_dead", rows.size(), DiscardDead{rows_in(keys, rows), alive});
      wait_for(call);
    });
  });
  return keys;
}

/// Returns this rank's share of the sorted keys, and leaves the rows' new places in `order`. It may
/// overwrite `keys`. `spatial_sort` would hold the positions too, and need over 50 bytes per
/// particle.
Keys sort_keys(const Call<Exec>& call, Order& order, const NewKeys& keys,
               const SortOptions& window) {
  order.report("sort");
  order.exchanger = order.ranks().new_exchanger();
  if (order.exchanger) return order.exchanger->sort(order.exec, keys, window);

  order.permutation = numbers_of(call, order.share());
  // The sort needs at most 17 bytes per key, and 4 MiB. Memory that is lent can have huge pages.
  const auto room = allocate<Kokkos::View<char*>>(call, "workspace", 17 * keys.size() + (4 << 20));
  Workspace<Exec> workspace(order.exec, room.data(), room.size());
  sort_by_key(workspace, keys, order.permutation, window);
  wait_for(call);
  return keys;
}

/// What the other ranks need to know of one rank's cells. The rest is unused if it has none.
struct Summary {
  std::int64_t cells = 0;
  std::uint64_t first_key = 0;
  std::uint64_t last_key = 0;
  std::int64_t first_end = 0;  ///< where the first cell's rows end, on that rank
  Rows last;                   ///< the last cell's rows
};

/// Fills the rest of the index, and finds the split cells. A cell's key is `key >> shift`.
void find_cells(const Call<Exec>& call, Order& order, const Keys& sorted, int shift) {
  order.report("index");
  const Ranks& ranks = order.ranks();
  Keys keys;
  Summary own;
  ranks.together([&] {
    const auto found = runs(order.exec, sorted, shift);
    keys = found.keys;
    std::int64_t& n = own.cells = static_cast<std::int64_t>(keys.size());
    // The last run may be the rows that are in no cell.
    if (n > 0 && call.fetch(keys.data() + n - 1) == no_cell >> shift) --n;
    order.local_offsets = rows_in(found.offsets, {0, n + 1});
    if (n == 0) return;
    const auto offset = [&](std::int64_t i) { return call.fetch(found.offsets.data() + i); };
    own = {n,
           call.fetch(keys.data()),
           call.fetch(keys.data() + n - 1),
           offset(1),
           {offset(n - 1), offset(n)}};
  });

  // Going up the ranks, a first cell continues the last one before it if their keys are equal.
  const std::vector<Summary> all = ranks.all(own);
  std::int64_t rows_on_later_ranks = 0;
  for (int rank = 0, owner = -1; rank < ranks.size(); ++rank) {
    const Summary& other = all[rank];
    if (other.cells == 0) continue;
    const bool continues = owner >= 0 && all[owner].last_key == other.first_key;
    if (continues && rank == ranks.rank()) order.split = {{0, own.first_end}, {}, owner};
    if (continues && owner == ranks.rank()) rows_on_later_ranks += other.first_end;
    const std::int64_t owned = other.cells - (continues ? 1 : 0);
    order.index.num_cells += owned;
    if (owned > 0) owner = rank;
  }
  if (rows_on_later_ranks > 0) order.split.last = own.last;

  const Rows owned{order.split.first.size() > 0 ? 1 : 0, own.cells};
  const std::int64_t first_row = order.index.first_row = order.share().begin;
  ranks.together([&] {
    const auto offsets = allocate<RowNumbers>(call, "offsets", owned.size() + 1);
    call.for_each(
        "offsets", owned.size() + 1,
        CountThroughRanks{offsets, rows_in(order.local_offsets, {owned.begin, owned.end + 1}),
                          first_row, first_row + own.last.end + rows_on_later_ranks});
    wait_for(call);
    order.index.keys = rows_in(keys, owned);
    order.index.offsets = offsets;
  });
}

}  // namespace

int level_of(const Set& set, const SetOptions& options) {
  int level = 0;
  for (std::int64_t cells = set.count / 64; (cells >>= set.dimension) > 0;) ++level;
  return options.level.value_or(level);
}

std::size_t checked_index_of(const File& file, const Set& set, const std::string& call) {
  const Input& input = *Input::of(file);
  const std::size_t index = input.index_of(set, call);
  const Set& own = input.layout().sets[index].info;
  binnacle::detail::require(own.count == set.count && own.dimension == set.dimension,
                            "binnacle::hdf5::" + call, set.path, " is not a set of ", input.path());
  return index;
}

void require_feasible(const File& file, const Set& set, const SetOptions& options,
                      double bytes_per_particle) {
  const int finest = finest_level(set.dimension);
  const int level = options.level.value_or(0);
  if (level < 0 || level > finest) {
    throw Error(std::string("SetOptions::level is at ") +
                (level < 0 ? "least 0" : "most " + std::to_string(finest)) + " for " + set.path +
                ", which is " + std::to_string(set.dimension) + "-D");
  }
  const Ranks& ranks = Input::of(file)->ranks();
  ranks.together([&] {
    require_memory(bytes_per_particle * static_cast<double>(ranks.share(set.count).size()),
                   set.path + ", with " + std::to_string(set.count) + " particles,");
  });
}

Order::Order(const Exec& on, File from, Set of, SetOptions with, Purpose purpose)
    : exec(on), file(std::move(from)), set(std::move(of)), options(std::move(with)) {
  const bool is_for_cells = purpose == Purpose::cells;
  const Call<Exec> call(is_for_cells ? "hdf5::bin_set" : "hdf5::sort_set", exec);
  index.curve = options.curve;
  index.level = level_of(set, options);
  NewKeys keys = read_keys(call, *this, is_for_cells && set.has(Role::alive));

  const int shift = cells_of(index.domain, index.curve, index.level).shift();
  SortOptions window;
  window.begin_bit = is_for_cells ? shift : 0;
  // One bit above the curve's puts the rows that are in no cell last.
  window.end_bit = set.dimension * finest_level(set.dimension) + 1;
  const Keys sorted = sort_keys(call, *this, keys, window);
  keys = {};
  find_cells(call, *this, sorted, shift);
}

void Order::begin_writing(Writer& writer, Writer::Contents contents) const {
  const Call<Exec> call("hdf5::write_set", exec);
  call.require(&Output::input_of(writer) == Input::of(file).get(),
               "the writer is made from another File");
  call.require(Output::contents_of(writer) == contents, "this needs a writer with Contents::",
               contents == Writer::Contents::cells ? "cells" : "everything");
  ranks().on_leader([&] {
    call.require(Output::of(writer)->is_untouched(Input::of(file)->index_of(set)),
                 "rows or cells of ", set.path, " have been written already");
  });
  report("index");
  const auto write = [&](const auto& box) {
    hdf5::write_cells(exec, writer, set, box, index.curve, index.level, index.keys, index.offsets);
  };
  set.dimension == 2 ? write(box_of<2>(index.domain)) : write(box_of<3>(index.domain));
}

}  // namespace binnacle::hdf5::detail
