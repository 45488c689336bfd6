// The compiled calls behind hdf5.hpp. They work on row-major host memory.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "binnacle/hdf5/file.hpp"
#include "binnacle/hdf5/writer.hpp"

namespace binnacle::hdf5::detail {

template <class T>
struct Table {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
};

using Selector = std::variant<Role, std::string>;
using Indices = Table<const std::uint64_t>;
using Reals = std::variant<Table<const float>, Table<const double>>;
using CellValues = std::variant<Indices, Table<const double>>;
using Destination = std::variant<Table<double>, Table<std::int64_t>, Table<std::uint64_t>>;

/// What the keys of a set's cells mean.
struct CellGrid {
  Domain domain;
  bool hilbert = false;
  int level = 0;
};

struct ParticleTables {
  Reals positions;
  Reals velocities;
  Reals masses;
  Indices ids;
};

constexpr int finest_level(int dimension) { return dimension == 2 ? 31 : 21; }

void read(const File& file, const Set& set, const Selector& what, std::int64_t first_row,
          const Destination& destination);
void write_rows(Writer& writer, const Set& set, Indices permutation, std::int64_t first_row);
void write_cells(Writer& writer, const Set& set, const CellGrid& grid, Indices keys,
                 Indices offsets);
void write_quantity(Writer& writer, const Set& set, const std::string& name,
                    Table<const double> values);
void write_particles(SnapshotWriter& writer, const ParticleTables& particles,
                     std::int64_t first_row);

}  // namespace binnacle::hdf5::detail
