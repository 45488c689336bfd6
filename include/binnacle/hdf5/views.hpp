// Reading particle files into Views, and writing them from Views. Every call takes an execution
// space instance, waits for the work given to it, and has finished when it returns.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "binnacle/core/errors.hpp"
#include "binnacle/hdf5/detail/boxes.hpp"
#include "binnacle/hdf5/detail/staging.hpp"
#include "binnacle/hdf5/file.hpp"
#include "binnacle/hdf5/writer.hpp"
#include "binnacle/space/curve_keys.hpp"

namespace binnacle::hdf5 {

/// `file.domain(set)` as a Box. D is the set's dimension.
template <int D>
Box<D> box(const File& file, const Set& set) {
  binnacle::detail::require(set.dimension == D, "binnacle::hdf5::box", set.path, " has ",
                            set.dimension, " dimensions, not ", D);
  return detail::box_of<D>(file.domain(set));
}

/// Fills `values` with the rows of a set from `first_row` on. `what` is a Role or a field's name.
/// `values` has a column for each component, and holds floats, doubles or 64-bit integers.
template <class Exec, class What, class Values>
void read(const Exec& exec, const File& file, const Set& set, const What& what,
          const Values& values, std::int64_t first_row = 0) {
  using Value = typename Values::value_type;
  static_assert(!std::is_const_v<Value> && (std::is_floating_point_v<Value> || sizeof(Value) == 8),
                "binnacle::hdf5::read: values must be writable floats, doubles or 64-bit integers");
  using Integer = std::conditional_t<std::is_signed_v<Value>, std::int64_t, std::uint64_t>;
  using Wide = std::conditional_t<std::is_floating_point_v<Value>, double, Integer>;
  const auto staged = detail::stage<Wide>(exec, values);
  detail::read(file, set, detail::Selector(what), first_row, staged.table());
  staged.store();
}

/// Gives row `first_row + i` of the output the input's row `permutation(i)`, in every per-particle
/// dataset of the set. Over all calls, each row is read once and written once.
template <class Exec, class Permutation>
void write_rows(const Exec& exec, Writer& writer, const Set& set, const Permutation& permutation,
                std::int64_t first_row = 0) {
  detail::write_rows(writer, set, detail::stage_indices(exec, permutation).load(), first_row);
}

/// Stores a set's occupied cells at `level`: `keys` and `offsets` as binnacle::runs gives them.
/// In a file that has the rows, they are the index that `extract` uses.
template <class Exec, int D, class Keys, class Offsets>
void write_cells(const Exec& exec, Writer& writer, const Set& set, const Box<D>& within,
                 Curve curve, int level, const Keys& keys, const Offsets& offsets) {
  detail::write_cells(writer, set, {detail::domain_of(within), curve == Curve::hilbert, level},
                      detail::stage_indices(exec, keys).load(),
                      detail::stage_indices(exec, offsets).load());
}

/// Stores a row of `values` for each cell given to `write_cells`, as cells/<name>.
template <class Exec, class Values>
void write_quantity(const Exec& exec, Writer& writer, const Set& set, const std::string& name,
                    const Values& values) {
  detail::write_quantity(writer, set, name, detail::stage<double>(exec, values).load());
}

/// Writes a snapshot's rows from `first_row` on. Positions and velocities are (n, 3). The first
/// call decides which datasets are floats and which doubles.
template <class Exec, class Positions, class Velocities, class Masses, class Ids>
void write_particles(const Exec& exec, SnapshotWriter& writer, const Positions& positions,
                     const Velocities& velocities, const Masses& masses, const Ids& ids,
                     std::int64_t first_row = 0) {
  detail::write_particles(writer,
                          {detail::stage<detail::RealOf<Positions>>(exec, positions).load(),
                           detail::stage<detail::RealOf<Velocities>>(exec, velocities).load(),
                           detail::stage<detail::RealOf<Masses>>(exec, masses).load(),
                           detail::stage_indices(exec, ids).load()},
                          first_row);
}

/// Writes a whole GADGET-style snapshot. A periodic axis of the box starts at 0.
template <class Exec, class Positions, class Velocities, class Masses, class Ids>
void write_snapshot(const Exec& exec, const std::string& path, const Positions& positions,
                    const Velocities& velocities, const Masses& masses, const Ids& ids,
                    const Box<3>& within, const WriteOptions& options = {}) {
  SnapshotWriter writer(path, static_cast<std::int64_t>(ids.extent(0)), detail::domain_of(within),
                        options);
  write_particles(exec, writer, positions, velocities, masses, ids);
  writer.commit();
}

}  // namespace binnacle::hdf5
