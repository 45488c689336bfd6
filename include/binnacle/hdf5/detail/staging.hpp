// Between Views of any layout and memory space, and the row-major host tables that HDF5 takes.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <type_traits>

#include "binnacle/core/kokkos_version.hpp"
#include "binnacle/core/span.hpp"
#include "binnacle/hdf5/detail/host.hpp"

namespace binnacle::hdf5::detail {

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
  Strided<const From> from;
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
  Staged(const Exec& exec, const View& view)
      : exec_(exec),
        view_{const_cast<Value*>(view.data()), static_cast<std::int64_t>(view.stride(0)), 1},
        table_{nullptr, static_cast<std::int64_t>(view.extent(0)), 1} {
    if constexpr (binnacle::detail::rank_of<View>() == 2) {
      view_.column_stride = static_cast<std::int64_t>(view.stride(1));
      table_.columns = static_cast<std::int64_t>(view.extent(1));
    }
    if constexpr (std::is_same_v<T, Value> && is_on_host) {
      if (view_.row_stride == table_.columns && view_.column_stride == 1) table_.data = view_.data;
    }
    if (table_.data != nullptr) {
      wait();
      return;
    }
    packed_ =
        Packed(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), view.size());
    host_ = Kokkos::create_mirror_view(packed_);
    table_.data = host_.data();
  }

  /// The table, to be filled and then handed to the View by `store`.
  Table<T> table() const { return table_; }

  void store() const {
    if (packed_.size() == 0) return;
    Kokkos::deep_copy(exec_, packed_, host_);
    convert<Value, T>(view_, {packed_.data(), table_.columns, 1});
    wait();
  }

  /// The table, holding the View's values.
  Table<const T> load() const {
    if (packed_.size() > 0) {
      convert<T, Value>({packed_.data(), table_.columns, 1},
                        {view_.data, view_.row_stride, view_.column_stride});
      Kokkos::deep_copy(exec_, host_, packed_);
      wait();
    }
    return {table_.data, table_.rows, table_.columns};
  }

 private:
  using Value = ValueOf<View>;
  using Packed = Kokkos::View<T*, typename Exec::memory_space>;
  using Mirror = decltype(Kokkos::create_mirror_view(Packed()));
  static constexpr const char* label = "binnacle::hdf5::stage";
  static constexpr bool is_on_host = std::is_same_v<typename View::memory_space, Kokkos::HostSpace>;

  template <class To, class From>
  void convert(Strided<To> to, Strided<const From> from) const {
    using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
    Kokkos::parallel_for(label, Policy(exec_, 0, table_.rows),
                         ConvertRow<To, From>{to, from, table_.columns});
  }

  void wait() const { binnacle::detail::fence(exec_, label); }

  Exec exec_;
  Strided<Value> view_;
  Table<T> table_;
  Packed packed_;
  Mirror host_;
};

template <class T, class Exec, class View>
Staged<T, Exec, View> stage(const Exec& exec, const View& view) {
  static_assert(is_table<Exec, View>(),
                "binnacle::hdf5: data must be a View of numbers, of rank 1 or 2, that the "
                "execution space can reach");
  return {exec, view};
}

template <class Exec, class View>
Staged<std::uint64_t, Exec, View> stage_indices(const Exec& exec, const View& view) {
  static_assert(binnacle::detail::are_readable_indices<Exec, View>(),
                "binnacle::hdf5: ids, keys, offsets and permutations must be rank-1 Views of "
                "integers that the execution space can reach");
  return {exec, view};
}

/// Floats stay floats, and all else becomes double.
template <class View>
using RealOf = std::conditional_t<std::is_same_v<ValueOf<View>, float>, float, double>;

}  // namespace binnacle::hdf5::detail
