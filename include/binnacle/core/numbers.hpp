// Small integer and bit helpers that work in kernels on every Kokkos version.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "binnacle/core/warp.hpp"

namespace binnacle::detail {

using Count = std::int64_t;

template <class T>
inline constexpr T largest = std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();

template <class T>
inline constexpr int bits_of = 8 * static_cast<int>(sizeof(T));

template <std::size_t Bytes>
using UnsignedOfSize = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
BINNACLE_INLINE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
BINNACLE_INLINE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
BINNACLE_INLINE constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

/// A word with its low `bits` bits set, for `bits` from 0 to the word's width.
template <class Word>
BINNACLE_INLINE constexpr Word low_bits(int bits) {
  return bits >= bits_of<Word> ? largest<Word> : static_cast<Word>((Word{1} << bits) - 1);
}

template <class To, class From>
BINNACLE_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// `values[index]`, in a form that lets the array stay in a GPU's registers.
template <class T, int Size>
BINNACLE_INLINE T pick(const T (&values)[Size], int index) {
  T picked = values[0];
  BINNACLE_UNROLL
  for (int k = 1; k < Size; ++k) picked = index == k ? values[k] : picked;
  return picked;
}

/// Spreads the bits of `x` evenly: the finaliser of SplitMix64.
BINNACLE_INLINE constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

/// The first index in [begin, end) at which `reached` holds, or `end`. Once true it stays true.
template <class Index, class Predicate>
BINNACLE_INLINE Index first_where(Index begin, Index end, const Predicate& reached) {
  while (begin < end) {
    const Index middle = begin + ((end - begin) >> 1);
    if (reached(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

/// The same, in a time that follows the logarithm of the distance from `begin`.
template <class Index, class Predicate>
BINNACLE_INLINE Index first_near(Index begin, Index end, const Predicate& reached) {
  Index step = 1;
  for (; begin + step <= end && !reached(begin + step - 1); step *= 2) begin += step;
  return first_where(begin, min(end, begin + step - 1), reached);
}

/// Where part `part` of `parts` nearly equal parts of `size` things begins.
BINNACLE_INLINE constexpr Count share_begin(Count size, Count parts, Count part) {
  return size / parts * part + min(part, size % parts);
}

}  // namespace binnacle::detail
