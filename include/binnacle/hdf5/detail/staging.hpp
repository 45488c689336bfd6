// Between Views of any layout and memory space, and the row-major host tables that HDF5 takes.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "binnacle/core/call.hpp"
#include "binnacle/core/span.hpp"
#include "binnacle/hdf5/detail/host.hpp"

namespace binnacle::hdf5::detail {

using binnacle::detail::are_readable_indices;
using binnacle::detail::Call;
using binnacle::detail::ValueOf;

template <class Exec, class View>
constexpr bool is_table() {
  using binnacle::detail::is_readable_view;
  if constexpr (is_readable_view<Exec, View, 1>() || is_readable_view<Exec, View, 2>()) {
    return std::is_arithmetic_v<ValueOf<View>>;
  } else {
    return false;
  }
}

template <class T>
struct Strided {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

template <class To, class From>
struct ConvertRow {
  Strided<To> to;
  Strided<From> from;
  std::int64_t columns;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (std::int64_t column = 0; column < columns; ++column) {
      to.data[row * to.row_stride + column * to.column_stride] =
          static_cast<To>(from.data[row * from.row_stride + column * from.column_stride]);
    }
  }
};

/// A host table of `T` that stands for a View. It is the View's own memory where that will do.
template <class T, class Exec, class View>
class Staged {
 public:
  Staged(const Call<Exec>& call, const View& view)
      : call_(call),
        view_{const_cast<Value*>(view.data()), static_cast<std::int64_t>(view.stride(0)), 1},
        table_{nullptr, static_cast<std::int64_t>(view.extent(0)), 1} {
    if constexpr (binnacle::detail::rank_of<View>() == 2) {
      view_.column_stride = static_cast<std::int64_t>(view.stride(1));
      table_.columns = static_cast<std::int64_t>(view.extent(1));
    }
    if constexpr (std::is_same_v<T, Value>) {
      is_row_major_ = view_.row_stride == table_.columns && view_.column_stride == 1;
      if (is_row_major_ && is_host<typename View::memory_space>) table_.data = view_.data;
    }
    if (table_.data != nullptr) {
      wait();
      return;
    }
    // A View on a device that has the table's layout is copied as it is.
    is_row_major_ = is_row_major_ && std::is_same_v<typename View::memory_space, Memory>;
    packed_ = is_row_major_ ? Packed(reinterpret_cast<T*>(view_.data), view.size())
                            : call.template allocate<Packed>("packed", view.size());
    if constexpr (is_host<Memory>) {
      host_ = packed_;
    } else {
      host_ =
          OnHost(Kokkos::view_alloc(Kokkos::WithoutInitializing, call.label("host")), view.size());
    }
    table_.data = host_.data();
  }

  /// The table, to be filled and then handed to the View by `store`.
  Table<T> table() const { return table_; }

  void store() const {
    if (packed_.size() == 0) return;
    if constexpr (!is_host<Memory>) Kokkos::deep_copy(call_.exec(), packed_, host_);
    if (!is_row_major_)
      call_.for_each("unpack", table_.rows, ConvertRow<Value, T>{view_, packed(), table_.columns});
    wait();
  }

  /// The table, holding the View's values.
  Table<const T> load() const {
    if (packed_.size() > 0) {
      if (!is_row_major_)
        call_.for_each("pack", table_.rows, ConvertRow<T, Value>{packed(), view_, table_.columns});
      if constexpr (!is_host<Memory>) Kokkos::deep_copy(call_.exec(), host_, packed_);
      wait();
    }
    return {table_.data, table_.rows, table_.columns};
  }

 private:
  using Value = ValueOf<View>;
  using Memory = typename Exec::memory_space;
  using Packed = Kokkos::View<T*, Kokkos::LayoutRight, Memory>;
  using OnHost = Kokkos::View<T*, Kokkos::LayoutRight, Kokkos::HostSpace>;
  template <class Space>
  static constexpr bool is_host = std::is_same_v<Space, Kokkos::HostSpace>;

  Strided<T> packed() const { return {packed_.data(), table_.columns, 1}; }
  void wait() const { binnacle::detail::fence(call_.exec(), call_.label("wait")); }

  const Call<Exec>& call_;
  Strided<Value> view_;
  Table<T> table_;
  bool is_row_major_ = false;
  Packed packed_;
  OnHost host_;
};

template <class T, class Exec, class View>
Staged<T, Exec, View> stage(const Call<Exec>& call, const View& view) {
  return {call, view};
}

/// Floats stay floats, and all else becomes double.
template <class View>
using RealOf = std::conditional_t<std::is_same_v<ValueOf<View>, float>, float, double>;

template <class Exec, class Positions, class Velocities, class Masses, class Ids>
constexpr bool are_particles() {
  return is_table<Exec, Positions>() && is_table<Exec, Velocities>() && is_table<Exec, Masses>() &&
         are_readable_indices<Exec, Ids>();
}

template <class Exec, class Positions, class Velocities, class Masses, class Ids>
void stage_particles(const Call<Exec>& call, SnapshotWriter& writer, const Positions& positions,
                     const Velocities& velocities, const Masses& masses, const Ids& ids,
                     std::int64_t first_row) {
  const auto require_shape = [&](const char* what, const auto& view, std::size_t columns) {
    call.require(view.extent(0) == ids.size() && view.size() == ids.size() * columns, what, " has ",
                 view.size(), " numbers in ", view.extent(0), " rows, but needs ", columns,
                 " for each of the ", ids.size(), " ids");
  };
  require_shape("positions", positions, 3);
  require_shape("velocities", velocities, 3);
  require_shape("masses", masses, 1);
  write_particles(
      writer,
      {stage<RealOf<Positions>>(call, positions).load(),
       stage<RealOf<Velocities>>(call, velocities).load(),
       stage<RealOf<Masses>>(call, masses).load(), stage<std::uint64_t>(call, ids).load()},
      first_row);
}

}  // namespace binnacle::hdf5::detail
