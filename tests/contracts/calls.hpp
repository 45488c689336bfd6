// Every public call that takes an instance, behind one signature, so that each contract is one
// test.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "binnacle/group/bin.hpp"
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
  Array<int> values, ids, ascending, shuffle, offsets, indices, counts;
  Array<double> x, mass, sums;
  binnacle::Bins<Memory> bins;
  /// Gives the bytes of what the last call returned.
  std::function<Snapshot()> returned;

  /// The bytes of the memory, of the bins, and of what was returned.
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

/// `call(on, data)` for a workspace and for a bare instance.
template <class F>
auto on_either(const F& call) {
  return [call](Workspace* workspace, const Exec& instance, Data& data) {
    if (workspace != nullptr) return call(*workspace, data);
    call(instance, data);
  };
}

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

}  // namespace test
