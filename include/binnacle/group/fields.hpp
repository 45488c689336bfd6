#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include "binnacle/core/head.hpp"
#include "binnacle/group/detail/field_list.hpp"

namespace binnacle {

/// A field of `n` rows that are reached through `f`. Made by field().
template <class F, bool HasComponents = false>
struct AdaptedField {
  std::int64_t n;
  F f;
  int components = 1;

  BINNACLE_INLINE auto& element(std::int64_t i, [[maybe_unused]] int component) const {
    if constexpr (HasComponents) {
      return f(i, component);
    } else {
      return f(i);
    }
  }
};

namespace detail {

template <class T>
inline constexpr bool is_adapted = false;
template <class F, bool HasComponents>
inline constexpr bool is_adapted<AdaptedField<F, HasComponents>> = true;

template <class Reference, class Size>
std::int64_t checked_rows(Size n) {
  static_assert(std::is_integral_v<Size>, "binnacle::field: the size must be an integer");
  static_assert(std::is_lvalue_reference_v<Reference> &&
                    !std::is_const_v<std::remove_reference_t<Reference>> &&
                    std::is_trivially_copyable_v<std::remove_reference_t<Reference>>,
                "binnacle::field: f must return a writable reference to a trivially copyable type");
  require(static_cast<std::int64_t>(n) >= 0, "binnacle::field", "the size is ", +n);
  return static_cast<std::int64_t>(n);
}

struct FieldsAccess;

}  // namespace detail

/// Adapts a container that is no View, such as a Cabana slice, for the calls that move fields.
/// `f(i)` runs in a kernel and returns a reference to row i, a trivially copyable element.
template <class Size, class F>
AdaptedField<F> field(Size n, F f) {
  return {detail::checked_rows<std::invoke_result_t<const F&, std::int64_t>>(n), f};
}

/// The same for rows of several components, which need not be neighbors in memory. `f(i, c)`
/// returns a reference to component c of row i.
template <class Size, class F>
AdaptedField<F, true> field(Size n, int components, F f) {
  detail::require(components >= 0, "binnacle::field", "the number of components is ", components);
  return {detail::checked_rows<std::invoke_result_t<const F&, std::int64_t, int>>(n), f,
          components};
}

/// The first n rows of an adapted field.
template <class F, bool HasComponents>
AdaptedField<F, HasComponents> head(const AdaptedField<F, HasComponents>& whole, std::int64_t n) {
  detail::require_head(n, whole.n);
  return {n, whole.f, whole.components};
}

/// Which axis of a View counts the particles.
enum class ParticleAxis { first, last };

/// A list of fields for the calls that move them, made at run time. Types, ranks and layouts can be
/// mixed. `Space` is a memory space or an execution space. A list with an adapted field can only be
/// moved on `Space::execution_space`.
template <class Space = Kokkos::DefaultExecutionSpace::memory_space>
class Fields {
 public:
  using execution_space = typename Space::execution_space;
  using memory_space = typename Space::memory_space;

  /// A field that moves in place.
  template <class View>
  Fields& add(const View& view, ParticleAxis particles = ParticleAxis::first) {
    return add(view, view, particles);
  }

  /// A field that moves from one View to another, which must overlap no other View of the list.
  template <class From, class To, class = std::enable_if_t<!std::is_same_v<To, ParticleAxis>>>
  Fields& add(const From& from, const To& to, ParticleAxis particles = ParticleAxis::first) {
    using namespace detail;
    constexpr int rank = rank_of<To>();
    static_assert(
        rank >= 1 && is_readable_view<execution_space, From, rank>() &&
            is_writable_view<execution_space, To, rank>() &&
            std::is_same_v<ValueOf<From>, ValueOf<To>>,
        "binnacle::Fields: a field is a writable View of rank 1 or more, of a trivially "
        "copyable type, that the execution space can reach; from and to have one type and rank");
    constexpr Count size = sizeof(ValueOf<To>);
    constexpr int word = sizeof(WordOf<ValueOf<To>>);
    const int index = static_cast<int>(list_.owners.size());
    const int rows = particles == ParticleAxis::first ? 0 : rank - 1;
    // The other axes are [first, end).
    const int first = rows == 0 ? 1 : 0;
    const int end = first + rank - 1;
    Count elements = 1;
    for (int axis = first; axis < end; ++axis) {
      require(from.extent(axis) == to.extent(axis), "binnacle::Fields::add", "axis ", axis, " has ",
              from.extent(axis), " elements in from, but ", to.extent(axis), " in to");
      elements *= static_cast<Count>(to.extent(axis));
    }
    const auto bytes_to = [&](const auto& view, Count element) {
      Count offset = 0;
      for (int axis = end - 1; axis >= first; element /= static_cast<Count>(view.extent(axis--))) {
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
                            static_cast<Count>(from.stride(rows)) * size,
                            static_cast<Count>(to.stride(rows)) * size, word};
        list_.entries.push_back({column, static_cast<Count>(from.extent(rows)),
                                 static_cast<Count>(to.extent(rows)), index});
      }
    }
    return *this;
  }

  /// An adapted field, which moves in place. Unlike a View, it must not be given twice.
  template <class F, bool HasComponents>
  Fields& add(const AdaptedField<F, HasComponents>& adapted) {
    launch_together(std::tuple(take(adapted)));
    return *this;
  }

  /// The number of fields that were added.
  std::size_t size() const { return list_.owners.size(); }
  void clear() { list_ = {}; }

 private:
  friend struct detail::FieldList;
  friend struct detail::FieldsAccess;

  // Lists an adapted field, which has no launch yet, and returns the list's copy of it.
  template <class Field>
  const Field* take(const Field& adapted) {
    using Words = detail::AdaptedWords<Field>;
    const auto copy = std::make_shared<const Field>(adapted);
    detail::AnyAdapted any{adapted.n,
                           adapted.components * Words::per_element,
                           sizeof(typename Words::Word),
                           static_cast<int>(size()),
                           nullptr,
                           copy.get()};
    if constexpr (detail::runs_on_host<execution_space>)
      any.move_on_host = &detail::move_adapted_on_host<Field>;
    list_.adapted.push_back(any);
    list_.owners.push_back(copy);
    return copy.get();
  }

  // Gives the adapted fields that were taken last one launch.
  template <class... Field>
  void launch_together([[maybe_unused]] const std::tuple<const Field*...>& fields) {
    if constexpr (sizeof...(Field) > 0) {
      list_.launches.push_back(detail::launch_for<execution_space>(
          list_.adapted.size() - sizeof...(Field), std::index_sequence_for<Field...>{}, fields));
    }
  }

  detail::FieldList list_;
};

namespace detail {

template <class T>
inline constexpr bool is_field_list = false;
template <class Space>
inline constexpr bool is_field_list<Fields<Space>> = true;

struct FieldsAccess {
  /// Here the types of all the fields are known, so the adapted ones can share their kernels.
  template <class Exec, class... Each>
  static Fields<Exec> list_of(const Each&... each) {
    Fields<Exec> fields;
    [[maybe_unused]] const auto take = [&](const auto& one) {
      if constexpr (is_adapted<std::decay_t<decltype(one)>>) {
        return std::tuple(fields.take(one));
      } else {
        fields.add(one);
        return std::tuple();
      }
    };
    // Braces keep the fields in order.
    const std::tuple<decltype(take(each))...> taken{take(each)...};
    fields.launch_together(
        std::apply([](const auto&... parts) { return std::tuple_cat(parts...); }, taken));
    return fields;
  }
};

/// The fields of a call's last arguments, which are Views and field()s, or one Fields.
template <class Exec, class... Each>
Fields<Exec> fields_of(const Each&... each) {
  static_assert(!(is_field_list<Each> || ...),
                "binnacle::Fields: a Fields list must be the only field argument; "
                "put the other fields into it with add()");
  return FieldsAccess::list_of<Exec>(each...);
}

template <class Exec, class Space>
const Fields<Space>& fields_of(const Fields<Space>& fields) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename Space::memory_space>::accessible,
                "binnacle::Fields: the execution space must be able to reach the fields");
  return fields;
}

}  // namespace detail

}  // namespace binnacle
