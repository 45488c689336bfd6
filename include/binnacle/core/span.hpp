// Kernels see Views as pointers and strides, so that one instantiation serves Views that differ
// only in their traits.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "binnacle/core/computed.hpp"
#include "binnacle/core/kokkos_version.hpp"
#include "binnacle/core/numbers.hpp"

namespace binnacle::detail {

template <class T, bool Contiguous = true>
struct Span {
  using value_type = std::remove_const_t<T>;
  T* data = nullptr;
  Count stride = 1;

  template <class Index>
  BINNACLE_INLINE T& operator()(Index i) const {
    if constexpr (Contiguous) {
      return known_global(data)[i];
    } else {
      return known_global(data)[i * stride];
    }
  }
};

/// An array of any trivially copyable type, seen as `Words` unsigned words per element. Kernels
/// move values in this form, so types of one size and alignment share them.
template <class WordType, int Words, bool Contiguous = true>
struct WordSpan {
  using Word = WordType;
  static constexpr int words = Words;
  Word* data = nullptr;
  Count stride = 1;

  template <class Index>
  BINNACLE_INLINE Word& operator()(Index i, int word) const {
    if constexpr (Contiguous) {
      return known_global(data)[static_cast<Count>(i) * Words + word];
    } else {
      return known_global(data)[i * stride * Words + word];
    }
  }
};

using NoValues = WordSpan<std::uint8_t, 0>;

template <class T>
using WordOf = UnsignedOfSize<min<std::size_t>(alignof(T), 8)>;
template <class T>
// NOLINTNEXTLINE(bugprone-sizeof-expression): a word may be the type itself.
inline constexpr int words_in = static_cast<int>(sizeof(T) / sizeof(WordOf<T>));

/// An argument of the wrong kind has this as its element, so that the first error that the user
/// sees is the call's own static_assert.
struct NoElement {};

template <class Input, class = void>
struct ElementOf {
  using type = NoElement;
};
template <class Input>
struct ElementOf<Input, std::void_t<typename Input::value_type>> {
  using type = std::remove_const_t<typename Input::value_type>;
};

template <class Input>
using ValueOf = typename ElementOf<Input>::type;

/// The rank of a View, and -1 for anything else.
template <class T>
constexpr int rank_of() {
  if constexpr (Kokkos::is_view<T>::value) {
    return static_cast<int>(T::rank);
  } else {
    return -1;
  }
}

/// Whether `T` is a View of rank `Rank` that kernels on `Exec` can read.
template <class Exec, class T, int Rank = 1>
constexpr bool is_readable_view() {
  if constexpr (rank_of<T>() == Rank) {
    return Kokkos::SpaceAccessibility<Exec, typename T::memory_space>::accessible;
  } else {
    return false;
  }
}

template <class Exec, class T, int Rank = 1>
constexpr bool is_writable_view() {
  if constexpr (is_readable_view<Exec, T, Rank>()) {
    return !std::is_const_v<typename T::value_type> &&
           std::is_trivially_copyable_v<typename T::value_type>;
  } else {
    return false;
  }
}

/// Whether `Exec` can reach what a computed input's function reads. Only binnacle's own can tell.
template <class Exec, class F>
inline constexpr bool can_run_on = true;

template <class Exec, class T>
inline constexpr bool is_input = is_readable_view<Exec, T>();
template <class Exec, class F>
inline constexpr bool is_input<Exec, Computed<F>> = can_run_on<Exec, F>;

template <class T>
inline constexpr bool is_index = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class Exec, class T>
constexpr bool are_integers() {
  return is_input<Exec, T> && is_index<ValueOf<T>>;
}

template <class Exec, class T>
constexpr bool are_writable_indices() {
  return is_writable_view<Exec, T>() && is_index<ValueOf<T>>;
}

template <class Exec, class T>
constexpr bool are_readable_indices() {
  return is_readable_view<Exec, T>() && is_index<ValueOf<T>>;
}

template <class View>
inline constexpr bool is_contiguous =
    !std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>;

template <class Input>
Count size_of(const Input& input) {
  return static_cast<Count>(input.size());
}

/// A rank-1 View's elements as `T`, a type of the same size.
template <class T, class View>
Span<T, is_contiguous<View>> span_as(const View& view) {
  static_assert(sizeof(T) == sizeof(typename View::value_type));
  return {reinterpret_cast<T*>(const_cast<ValueOf<View>*>(elements_of(view))),
          static_cast<Count>(view.stride(0))};
}

template <class View>
auto span_of(const View& view) {
  return span_as<typename View::value_type>(view);
}

/// A View whose elements are seen as plain words, so that types of one size share their kernels.
template <class View>
auto words_of(const View& view) {
  using Word = WordOf<ValueOf<View>>;
  return WordSpan<Word, words_in<ValueOf<View>>, is_contiguous<View>>{
      reinterpret_cast<Word*>(elements_of(view)), static_cast<Count>(view.stride(0))};
}

/// A View or a computed input as something that a kernel calls with an index.
template <class Input>
auto reader_of(const Input& input) {
  if constexpr (is_computed<Input>) {
    return input;
  } else {
    return span_as<const ValueOf<Input>>(input);
  }
}

/// How many elements ahead a host thread prefetches as it streams through an array. The hardware's
/// own prefetch stops at every page.
inline constexpr int host_read_ahead = 256;

/// Prefetches element `i` of an array. For any other reader it does nothing.
template <class Reader>
BINNACLE_INLINE void read_ahead(const Reader& /*reader*/, Count /*i*/) {}

template <class T>
BINNACLE_INLINE void read_ahead(const Span<T>& span, Count i) {
  prefetch(span.data + i);
}

/// A number of rows that may be known only on the device. The host knows a bound on it.
struct RowCount {
  Count most = 0;
  const Count* actual = nullptr;
  BINNACLE_INLINE Count operator()() const { return actual == nullptr ? most : *actual; }
};

/// Room for a `T` that need not have a default constructor.
template <class T>
union Slot {
  T value;
  /// An empty one is zero. If it were undefined, and then filled only under a condition, a GPU's
  /// compiler would keep its registers free from the start of the kernel.
  WordOf<T> zeros[words_in<T>];
  BINNACLE_INLINE Slot() : zeros{} {}
  BINNACLE_INLINE Slot(const T& from) : value(from) {}
};

}  // namespace binnacle::detail
