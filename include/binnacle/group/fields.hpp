#pragma once

#include <memory>
#include <utility>

#include "binnacle/group/detail/field_list.hpp"

namespace binnacle {

/// A field of `n` rows whose row i is the reference `f(i)`. Made by field().
template <class F>
struct AdaptedField {
  std::int64_t n;
  F f;
};

/// Adapts a container that is no View, such as a Cabana slice, for permute. `f(i)` runs in a kernel
/// and returns a reference to a trivially copyable element.
template <class Size, class F>
AdaptedField<F> field(Size n, F f) {
  static_assert(std::is_integral_v<Size>, "binnacle::field: the size must be an integer");
  using Reference = std::invoke_result_t<const F&, std::int64_t>;
  static_assert(
      std::is_lvalue_reference_v<Reference> &&
          !std::is_const_v<std::remove_reference_t<Reference>> &&
          std::is_trivially_copyable_v<std::remove_reference_t<Reference>>,
      "binnacle::field: f(i) must return a writable reference to a trivially copyable type");
  detail::require(static_cast<std::int64_t>(n) >= 0, "binnacle::field", "the size is ", +n);
  return {static_cast<std::int64_t>(n), f};
}

/// A list of fields for permute, made at run time. Axis 0 of a field is the particle; types, ranks
/// and layouts can be mixed. `Space` is a memory space or an execution space. A list with an
/// adapted field can only be permuted on `Space::execution_space`.
template <class Space = Kokkos::DefaultExecutionSpace::memory_space>
class Fields {
 public:
  using execution_space = typename Space::execution_space;
  using memory_space = typename Space::memory_space;

  /// A field that moves in place.
  template <class View>
  Fields& add(const View& view) {
    return add(view, view);
  }

  /// A field that moves from one View to another, which must overlap no other View of the list.
  template <class From, class To>
  Fields& add(const From& from, const To& to) {
    using namespace detail;
    constexpr int rank = rank_of<To>();
    static_assert(
        rank >= 1 && is_readable_view<execution_space, From, rank>() &&
            is_writable_view<execution_space, To, rank>() &&
            std::is_same_v<ValueOf<From>, ValueOf<To>>,
        "binnacle::permute: a field is a writable View of rank 1 or more, of a trivially "
        "copyable type, that the execution space can reach; from and to have one type and rank");
    constexpr Count size = sizeof(ValueOf<To>);
    constexpr int word = sizeof(WordOf<ValueOf<To>>);
    const int index = static_cast<int>(list_.owners.size());
    Count elements = 1;
    for (int axis = 1; axis < rank; ++axis) {
      require(from.extent(axis) == to.extent(axis), "binnacle::Fields::add", "axis ", axis, " has ",
              from.extent(axis), " elements in from, but ", to.extent(axis), " in to");
      elements *= static_cast<Count>(to.extent(axis));
    }
    const auto bytes_to = [&](const auto& view, Count element) {
      Count offset = 0;
      for (int axis = rank - 1; axis > 0; element /= static_cast<Count>(view.extent(axis--))) {
        offset +=
            element % static_cast<Count>(view.extent(axis)) * static_cast<Count>(view.stride(axis));
      }
      return view.size() == 0 ? 0 : offset * size;
    };
    list_.owners.push_back(std::make_shared<std::pair<From, To>>(from, to));
    for (Count element = 0; element < elements; ++element) {
      for (Count byte = 0; byte < size; byte += word) {
        const Column column{reinterpret_cast<const char*>(elements_of(from)) +
                                bytes_to(from, element) + (from.size() == 0 ? 0 : byte),
                            reinterpret_cast<char*>(elements_of(to)) + bytes_to(to, element) +
                                (to.size() == 0 ? 0 : byte),
                            static_cast<Count>(from.stride(0)) * size,
                            static_cast<Count>(to.stride(0)) * size, word};
        list_.entries.push_back(
            {column, static_cast<Count>(from.extent(0)), static_cast<Count>(to.extent(0)), index});
      }
    }
    return *this;
  }

  /// An adapted field, which moves in place. Unlike a View, it must not be given twice.
  template <class F>
  Fields& add(const AdaptedField<F>& adapted) {
    using namespace detail;
    using Move = MoveAdapted<F>;
    const auto copy = [f = adapted.f](const void* call, const AdaptedWords& words) {
      static_cast<const Call<execution_space>*>(call)->for_each(words.out ? "gather" : "copy_back",
                                                                words.map.rows, Move{f, words});
    };
    list_.adapted.push_back({adapted.n, words_in<typename Move::Element>,
                             sizeof(typename Move::Word), static_cast<int>(list_.owners.size()),
                             copy});
    list_.owners.emplace_back();
    return *this;
  }

  /// The number of fields that were added.
  std::size_t size() const { return list_.owners.size(); }
  void clear() { list_ = {}; }

 private:
  friend struct detail::FieldList;
  detail::FieldList list_;
};

namespace detail {

template <class T>
inline constexpr bool is_field_list = false;
template <class Space>
inline constexpr bool is_field_list<Fields<Space>> = true;

/// The fields of a call's last arguments, which are Views and field()s, or one Fields.
template <class Exec, class... Each>
Fields<Exec> fields_of(const Each&... each) {
  static_assert(!(is_field_list<Each> || ...),
                "binnacle::permute, unpermute: a Fields list must be the only field argument; "
                "put the other fields into it with add()");
  Fields<Exec> fields;
  (fields.add(each), ...);
  return fields;
}

template <class Exec, class Space>
const Fields<Space>& fields_of(const Fields<Space>& fields) {
  static_assert(
      Kokkos::SpaceAccessibility<Exec, typename Space::memory_space>::accessible,
      "binnacle::permute, unpermute: the execution space must be able to reach the fields");
  return fields;
}

}  // namespace detail

}  // namespace binnacle
