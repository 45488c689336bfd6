// What `sort` and `cells` have in common: an input, an output, and the ranks that share the work.
#pragma once

#include <optional>

#include "binnacle/hdf5/hdf5.hpp"
#include "commands.hpp"
#include "hdf5/stream.hpp"
#include "ranks.hpp"

namespace cli {

struct Job {
  /// Opens the input.
  Job(const Arguments& arguments, const Ranks& all_ranks, Report& its_report);

  /// Refuses a level that the set does not have, or a share too large for `bytes_a_particle`.
  void require_feasible(const hdf5::Set& set, int level, double bytes_a_particle) const;

  void begin_output(const Arguments& arguments, hdf5::Writer::Contents contents);

  /// Writes the dataset cells/<name> from each rank's rows of it.
  template <class T>
  void write_cells(const hdf5::Set& set, const std::string& name,
                   hdf5::detail::Table<const T> own) {
    const auto write = [&](Rows rows, const std::byte* block) {
      own = {reinterpret_cast<const T*>(block), rows.size(), own.columns};
      hdf5::detail::write_cell_rows(*writer, set, name, own, rows.begin);
    };
    ranks.in_turn(own.data, own.rows, sizeof(T) * own.columns, write);
  }

  void commit();

  const Ranks& ranks;
  Report& report;
  const hdf5::File file;
  std::optional<hdf5::Writer> writer;  ///< on the leader alone
};

}  // namespace cli
