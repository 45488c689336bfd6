// A set's rows in curve order, which both `sort_set` and `bin_set` start from.
#pragma once

#include <memory>
#include <string>

#include "binnacle/hdf5/hdf5.hpp"
#include "hdf5/base/system.hpp"
#include "hdf5/read/input.hpp"
#include "hdf5/sets/choices.hpp"
#include "hdf5/sets/exchanger.hpp"

namespace binnacle::hdf5::detail {

using RealTable = Kokkos::View<double**, Kokkos::LayoutRight>;
using RowNumbers = Kokkos::View<std::int64_t*>;

/// The bytes per particle that making an Order takes.
constexpr double bytes_to_order = 33;

/// Each rank reads its share of the set's rows, and ends with as many of the sorted rows.
struct Order {
  enum class Purpose {
    rows,  ///< all bits of a key count
    cells  ///< only the cell counts, and dead particles are in none
  };

  /// Reads the positions, makes and sorts their keys, and finds the cells.
  Order(const Exec& on, File from, Set of, SetOptions with, Purpose purpose);

  const Ranks& ranks() const { return Input::of(file)->ranks(); }
  Rows share() const { return ranks().share(set.count); }

  void report(const std::string& phase, double done = 0) const {
    if (options.progress) options.progress(phase, done);
  }

  /// Begins `write_set`, and writes the index. The writer must be made from this file, with these
  /// contents, and have nothing of the set yet.
  void begin_writing(Writer& writer, Writer::Contents contents) const;

  Exec exec;
  File file;
  Set set;
  SetOptions options;

  // One of these two says where the rows go.
  RowNumbers permutation;                ///< for a process on its own
  std::shared_ptr<Exchanger> exchanger;  ///< for the ranks of a communicator

  Crop crop;  ///< its frame is the index's domain
  CellIndex index;
  SplitCells split;
  /// Where each cell that has rows here begins among this rank's sorted rows, and where the last
  /// ends. Unlike the index, it includes a first cell that a lower rank owns.
  RowNumbers local_offsets;
};

/// The level that the options give, or else the default for the set.
int level_of(const Set& set, const SetOptions& options);

/// The place of a set in the layout. Throws std::invalid_argument if the set is another file's.
std::size_t checked_index_of(const File& file, const Set& set, const std::string& call);

/// Throws an Error for a level that the set does not have, or a share that memory cannot hold.
void require_feasible(const File& file, const Set& set, const SetOptions& options,
                      double bytes_per_particle);

/// An uninitialised View, in huge pages if it is on the host.
template <class View, class... Extents>
View allocate(const Call<Exec>& call, const char* what, Extents... extents) {
  View view = call.allocate<View>(what, static_cast<std::size_t>(extents)...);
  if (std::is_same_v<typename View::memory_space, Kokkos::HostSpace>) {
    prefer_huge_pages(view.data(), view.size() * sizeof(typename View::value_type));
  }
  return view;
}

template <class View>
View rows_in(const View& view, Rows rows) {
  if constexpr (binnacle::detail::rank_of<View>() == 1) {
    return Kokkos::subview(view, std::pair(rows.begin, rows.end));
  } else {
    return Kokkos::subview(view, std::pair(rows.begin, rows.end), Kokkos::ALL);
  }
}

inline void wait_for(const Call<Exec>& call) {
  binnacle::detail::fence(call.exec(), call.label("wait"));
}

/// The numbers of these rows, in order.
inline RowNumbers numbers_of(const Call<Exec>& call, Rows rows) {
  auto numbers = allocate<RowNumbers>(call, "rows", rows.size());
  call.for_each("number_rows", rows.size(),
                binnacle::detail::Iota<std::int64_t>{numbers.data(), rows.begin});
  return numbers;
}

}  // namespace binnacle::hdf5::detail
