#include <algorithm>
#include <cmath>

#include "hdf5/sets/order.hpp"
#include "hdf5/write/writer.hpp"

namespace binnacle::hdf5 {
namespace detail {

using HostRowNumbers = Kokkos::View<std::int64_t*, Kokkos::HostSpace>;

struct Sorting {
  Order order;
  HostRowNumbers permutation;  ///< of a process on its own; ranks make theirs when it is asked for

  static SortedSet result(Sorting sorting) {
    return SortedSet(std::make_shared<Sorting>(std::move(sorting)));
  }
  static const Sorting& of(const SortedSet& sorted) { return *sorted.state_; }
};

namespace {

/// The View itself, or a copy if it is on a device.
template <class View>
HostRowNumbers on_host(const Call<Exec>& call, const View& numbers) {
  if constexpr (std::is_same_v<typename View::memory_space, Kokkos::HostSpace>) {
    wait_for(call);
    return numbers;
  } else {
    HostRowNumbers copy(Kokkos::view_alloc(Kokkos::WithoutInitializing, call.label("host")),
                        numbers.size());
    prefer_huge_pages(copy.data(), copy.size() * sizeof(std::int64_t));
    call.fetch(copy.data(), numbers.data(), static_cast<std::int64_t>(numbers.size()));
    return copy;
  }
}

/// Exchanges a share of rows that is on the host. The exchange works in the memory of the instance.
void forward_from_host(const Order& order, std::byte* rows, std::size_t row_bytes) {
  if (std::is_same_v<Exec::memory_space, Kokkos::HostSpace>) {
    return order.exchanger->forward(order.exec, rows, row_bytes);
  }
  const Call<Exec> call("hdf5::write_set", order.exec);
  const std::int64_t bytes = static_cast<std::int64_t>(row_bytes) * order.share().size();
  Kokkos::View<char*> copy;
  order.ranks().together([&] { copy = allocate<decltype(copy)>(call, "rows", bytes); });
  call.copy<Exec::memory_space, Kokkos::HostSpace>(copy.data(), reinterpret_cast<char*>(rows),
                                                   bytes);
  order.exchanger->forward(order.exec, copy.data(), row_bytes);
  call.fetch(reinterpret_cast<char*>(rows), copy.data(), bytes);
}

}  // namespace
}  // namespace detail

void check_sort_set(const File& file, const Set& set, const SetOptions& options) {
  detail::Input& input = *detail::Input::of(file);
  const std::size_t index = detail::checked_index_of(file, set, "sort_set");
  binnacle::detail::require(options.region.empty() && options.weight.empty(),
                            "binnacle::hdf5::sort_set", "takes no region and no weight");
  std::size_t widest = 0;
  input.ranks().together([&] {
    detail::in_context("cannot read " + set.path, [&] {
      for (const auto& array : input.moving_arrays(index)) {
        if (detail::is_portable(array->type())) widest = std::max(widest, array->row_bytes());
      }
    });
  });
  // Writing holds the permutation, one frame of one dataset, and a key and an offset per cell.
  const double most_cells = std::pow(std::pow(2.0, set.dimension), detail::level_of(set, options));
  const double cells_per_row = std::min(1.0, most_cells / static_cast<double>(set.count + 1));
  const double bytes_to_write = 8 + static_cast<double>(widest) + 16 * cells_per_row;
  detail::require_feasible(file, set, options, std::max(detail::bytes_to_order, bytes_to_write));
}

SortedSet sort_set(const Kokkos::DefaultExecutionSpace& exec, const File& file, const Set& set,
                   const SetOptions& options) {
  using namespace detail;
  check_sort_set(file, set, options);
  Sorting sorting{{exec, file, set, options, Order::Purpose::rows}, {}};
  sorting.order.local_offsets = {};
  sorting.permutation =
      on_host(Call<Exec>("hdf5::sort_set", exec), std::exchange(sorting.order.permutation, {}));
  return Sorting::result(std::move(sorting));
}

const CellIndex& SortedSet::index() const { return state_->order.index; }

Kokkos::View<const std::int64_t*, Kokkos::HostSpace> SortedSet::permutation() const {
  using namespace detail;
  const Order& order = state_->order;
  if (!order.exchanger) return state_->permutation;
  const Call<Exec> call("hdf5::permutation", order.exec);
  RowNumbers numbers;
  order.ranks().together([&] { numbers = numbers_of(call, order.share()); });
  order.exchanger->forward(order.exec, numbers.data(), sizeof(std::int64_t));
  HostRowNumbers result;
  order.ranks().together([&] { result = on_host(call, numbers); });
  return result;
}

void write_set(Writer& writer, const SortedSet& sorted) {
  using namespace detail;
  const Order& order = Sorting::of(sorted).order;
  order.begin_writing(writer, Writer::Contents::everything);
  const std::size_t set = Input::of(order.file)->index_of(order.set);
  order.report("write");
  if (order.exchanger) {
    write_exchanged(writer, set, [&](std::byte* rows, std::size_t row_bytes) {
      forward_from_host(order, rows, row_bytes);
    });
  }
  const auto permutation = sorted.permutation();
  const Indices rows{reinterpret_cast<const std::uint64_t*>(permutation.data()),
                     order.share().size()};
  write_permuted(writer, set, rows, 0, /*is_trusted=*/true);
}

}  // namespace binnacle::hdf5
