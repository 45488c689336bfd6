// Every public call that takes an instance, behind one signature, so that each contract is one
// test.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "binnacle/group/bin.hpp"
#include "binnacle/search/cell_list.hpp"
#include "binnacle/search/neighbor_list.hpp"
#include "support/data.hpp"

namespace test {

using Workspace = binnacle::Workspace<Exec>;
using Snapshot = std::vector<char>;

/// All that the calls read and write. Every sum over it is exact, so its bits depend on no order.
class Data {
 public:
  static constexpr Size groups = 3000;
  static constexpr Size segment = 100;
  static constexpr Size few = 100;

  /// With room for `size` particles, of which the calls take the first `n`: all, half, or up to
  /// `few`.
  explicit Data(Size size);

  Size n;
  /// Makes one argument an element short, or else one option wrong.
  bool short_argument = false;
  /// The arrays below are pieces of this.
  Array<char> memory;
  Array<std::uint64_t> keys;
  Array<int> values, ids, ascending, shuffle, offsets, indices, counts, flags;
  Array<double> x, mass, sums;
  binnacle::Bins<Memory> bins;
  binnacle::CellList<2, Memory> cells;
  binnacle::NeighborList<Memory> neighbors;
  /// Gives the bytes of what the last call returned.
  std::function<Snapshot()> returned;

  /// Moves the arrays to addresses `step` bytes apart, with no regard to the memory behind them.
  /// The offsets stay, because a debug build reads them before a call takes its workspace.
  void relocate(Size step);

  /// The bytes of the memory, of the bins, of the neighbor list, and of what was returned.
  Snapshot snapshot() const;
};

struct PublicCall {
  /// As in its region.
  std::string name;
  std::string variant;
  /// The contract's bytes of workspace an element, if it has one.
  std::optional<double> bytes;
  /// Whether it returns something to the host.
  bool returns;
  /// Whether it has an argument that `short_argument` makes wrong.
  bool checks_sizes;
  /// Given no workspace, it takes the bare instance.
  std::function<void(Workspace* workspace, const Exec& instance, Data& data)> run;

  void operator()(Workspace& workspace, Data& data) const {
    run(&workspace, workspace.exec(), data);
  }
};

std::vector<PublicCall> all_calls();

/// The first n elements, with no check that the array has so many.
template <class T>
Array<T> first(const Array<T>& array, Size n) {
  return Array<T>(array.data(), n);
}

/// The same, but for `short_argument`.
template <class T>
Array<T> checked(const Data& data, const Array<T>& array, Size n) {
  return first(array, data.short_argument ? n - 1 : n);
}

template <class... Views>
Snapshot bytes_of(const Views&... views) {
  Snapshot bytes;
  const auto append = [&](const void* device, std::size_t size) {
    bytes.resize(bytes.size() + size);
    download(bytes.data() + bytes.size() - size, device, size);
  };
  (append(views.data(), views.size() * sizeof(typename Views::value_type)), ...);
  return bytes;
}

inline Data::Data(Size size) : n(size), memory(poisoned<char>(69 * size + 16 * groups + 4096)) {
  Random random(31);
  char* next = memory.data();
  const auto piece = [&](const auto& given) {
    using T = std::decay_t<decltype(given[0])>;
    upload(next, given.data(), given.size() * sizeof(T));
    Array<T> array(reinterpret_cast<T*>(next), given.size());
    next += given.size() * sizeof(T) / 64 * 64 + 128;  // the gap shows a stray write
    return array;
  };
  keys = piece(random_bits<std::uint64_t>(random, n, 1));
  x = piece(tabulate(3 * n, [&](Size) { return static_cast<double>(random() % 1100) / 1024; }));
  mass = piece(random_below<double>(random, n, 9));
  sums = piece(std::vector<double>(groups + n / segment, -1));
  values = piece(iota(n));
  ids = piece(random_below(random, n, groups + 2, -2));
  ascending = piece(tabulate(n, [](Size i) { return static_cast<int>(i / 5); }));
  indices = piece(std::vector<int>(n, -1));
  counts = piece(std::vector<int>(groups, -1));
  flags = piece(random_below(random, n, 3));
  // One long segment, and then empty and short ones.
  offsets = piece(tabulate(n / segment + 1, [&](Size s) {
    return static_cast<int>(s < n / segment / 4 ? 0 : s * segment);
  }));
  // Every prefix that the calls take is a permutation too.
  std::vector<int> order = iota(n);
  std::shuffle(order.begin() + std::min(n, few), order.begin() + std::max(std::min(n, few), n / 2),
               random);
  std::shuffle(order.begin() + std::max(std::min(n, few), n / 2), order.end(), random);
  shuffle = piece(order);
  binnacle::bin(Exec(), ids, groups, bins);
  Kokkos::fence();
}

inline void Data::relocate(Size step) {
  auto address = reinterpret_cast<std::uintptr_t>(memory.data()) + step;
  const auto place = [&](auto& array) {
    using Moved = std::decay_t<decltype(array)>;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be far outside any allocation.
    array = Moved(reinterpret_cast<decltype(array.data())>(address), array.size());
    address += step;
  };
  place(keys);
  for (auto* array : {&values, &ids, &ascending, &shuffle, &indices, &counts, &flags})
    place(*array);
  place(bins.permutation);
  for (auto* array : {&x, &mass, &sums}) place(*array);
}

inline Snapshot Data::snapshot() const {
  Kokkos::fence();
  Snapshot bytes =
      bytes_of(memory, bins.permutation, bins.offsets, neighbors.offsets, neighbors.indices);
  const Snapshot more = returned ? returned() : Snapshot();
  bytes.insert(bytes.end(), more.begin(), more.end());
  return bytes;
}

}  // namespace test
