// Moving test data between std::vector and the device, and comparing it by bits.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "support/catch.hpp"

namespace test {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Size = std::int64_t;
using Random = std::mt19937_64;
template <class T>
using Array = Kokkos::View<T*, Kokkos::LayoutRight, Memory>;
using Bytes = Kokkos::View<char*, Memory, Kokkos::MemoryUnmanaged>;
using HostBytes = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// Two instances, which run at once on a GPU. Where Kokkos cannot make two, the default one twice.
std::vector<Exec> two_instances();

/// Copies bytes in either direction.
void upload(void* device, const void* host, std::size_t bytes);
void download(void* host, const void* device, std::size_t bytes);

/// An array of bytes that no test expects.
template <class T>
Array<T> poisoned(std::size_t n) {
  Array<T> array(Kokkos::view_alloc(Kokkos::WithoutInitializing, "test"), n);
  upload(array.data(), std::vector<char>(n * sizeof(T), 0x5a).data(), n * sizeof(T));
  return array;
}

template <class T>
Array<T> to_device(const std::vector<T>& values) {
  Array<T> array(Kokkos::view_alloc(Kokkos::WithoutInitializing, "test"), values.size());
  upload(array.data(), values.data(), values.size() * sizeof(T));
  return array;
}

/// The elements of a contiguous View, in memory order.
template <class View>
auto to_host(const View& view) {
  std::vector<std::remove_const_t<typename View::value_type>> values(view.size());
  download(values.data(), view.data(), values.size() * sizeof(values[0]));
  return values;
}

/// The first position at which the bits differ, or -1.
template <class T>
Size first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (i >= a.size() || i >= b.size()) return static_cast<Size>(i);
    const void* const bytes[] = {&a[i], &b[i]};
    if (std::memcmp(bytes[0], bytes[1], sizeof(T)) != 0) return static_cast<Size>(i);
  }
  return -1;
}

#define REQUIRE_HOLDS(view, ...) \
  REQUIRE(test::first_difference(test::to_host(view), __VA_ARGS__) == -1)

template <class F>
auto tabulate(Size n, F&& f) {
  std::vector<decltype(f(Size{}))> values;
  values.reserve(n);
  for (Size i = 0; i < n; ++i) values.push_back(f(i));
  return values;
}

template <class T = int>
std::vector<T> iota(Size n) {
  return tabulate(n, [](Size i) { return static_cast<T>(i); });
}

template <class T, class Index>
std::vector<T> gathered(const std::vector<T>& values, const std::vector<Index>& order) {
  return tabulate(static_cast<Size>(order.size()), [&](Size i) { return values[order[i]]; });
}

/// Random bit patterns. Each further word that is ANDed in lowers the entropy.
template <class T>
std::vector<T> random_bits(Random& random, Size n, int further_words = 0) {
  return tabulate(n, [&](Size) {
    std::uint64_t bits = random();
    for (int word = 0; word < further_words; ++word) bits &= random();
    T value;
    std::memcpy(&value, &bits, sizeof(T));
    return value;
  });
}

/// Uniform in [low, high).
template <class T = int>
std::vector<T> random_below(Random& random, Size n, Size high, Size low = 0) {
  return tabulate(
      n, [&](Size) { return static_cast<T>(low + static_cast<Size>(random() % (high - low))); });
}

inline std::vector<int> random_permutation(Random& random, Size n) {
  std::vector<int> order = iota(n);
  std::shuffle(order.begin(), order.end(), random);
  return order;
}

/// A computed input's function, which counts how often each index is asked for.
template <class T>
struct Counted {
  Array<T> values;
  Array<int> calls{"calls", values.size()};

  KOKKOS_FUNCTION T operator()(Size i) const {
    Kokkos::atomic_add(&calls(i), 1);
    return values(i);
  }
  bool each_once() const { return to_host(calls) == std::vector<int>(values.size(), 1); }
};

}  // namespace test
