#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include "binnacle/core/head.hpp"
#include "binnacle/group/detail/field_list.hpp"

namespace binnacle {

/// The result of field(): a field whose rows are reached through a function.
///
/// @tparam F The type of the function.
template <class F>
struct AdaptedField {
  /// The number of rows.
  std::int64_t n;
  /// The function that reaches the rows.
  F f;
};

namespace detail {

template <class T>
inline constexpr bool is_adapted = false;
template <class F>
inline constexpr bool is_adapted<AdaptedField<F>> = true;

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

/// Makes a field of a container that is not a View, such as a Cabana slice. The calls that move
/// fields take the result, and move it in place.
///
/// A call cannot see which memory `f` refers to. So you must make sure that it overlaps no other
/// field of that call. On the HPX back end, a call that moves such a field fences.
///
/// @param n The number of rows, which must not be negative.
/// @param f `f(i)` runs in a kernel, and returns a writable reference to row i. The type of a row
///   must be trivially copyable.
template <class Size, class F>
AdaptedField<F> field(Size n, F f) {
  return {detail::checked_rows<std::invoke_result_t<const F&, std::int64_t>>(n), f};
}

/// Makes a field of a container whose rows have several components. The components of a row need
/// not be adjacent in memory. It is like the other form of field() in all else.
///
/// @param n The number of rows, which must not be negative.
/// @param components The number of components per row, which must not be negative.
/// @param f `f(i, c)` runs in a kernel, and returns a writable reference to component c of row i.
template <class Size, class F>
auto field(Size n, int components, F f) {
  detail::require(components >= 0, "binnacle::field", "the number of components is ", components);
  return AdaptedField<detail::WithComponents<F>>{
      detail::checked_rows<std::invoke_result_t<const F&, std::int64_t, int>>(n), {f, components}};
}

/// The first `n` rows of a result of field(). `whole` must have at least that many.
template <class F>
AdaptedField<F> head(const AdaptedField<F>& whole, std::int64_t n) {
  detail::require_head(n, whole.n);
  return {n, whole.f};
}

/// Which axis of a View counts the particles.
enum class ParticleAxis {
  first,  ///< Particle i is `view(i, ...)`.
  last    ///< Particle i is `view(..., i)`.
};

/// A list of fields that is made at run time, for the calls that move fields. Types, ranks and
/// layouts can be mixed. A call that is given a list takes no other field.
///
/// A field moves either in place, or from one View to another. The second kind is for permute(),
/// unpermute(), sort_by_key() and the transfers between MPI ranks. The list keeps its Views alive.
///
/// @tparam Space A memory space or an execution space. A list that has a result of field() can only
///   be moved on `Space::execution_space`.
template <class Space = Kokkos::DefaultExecutionSpace::memory_space>
class Fields {
 public:
  /// The execution space that must be able to reach the fields.
  using execution_space = typename Space::execution_space;
  /// The memory space of `Space`, which a call that moves the list must be able to reach.
  using memory_space = typename Space::memory_space;

  /// Adds a View that moves in place, and returns this list. A View that is added twice moves once.
  ///
  /// @param view A writable View of rank 1 or more, of a trivially copyable type.
  /// @param particles The axis of the View that counts the particles.
  template <class View>
  Fields& add(const View& view, ParticleAxis particles = ParticleAxis::first) {
    return add(view, view, particles);
  }

  /// Adds a field that moves from one View to another, and returns this list.
  ///
  /// @param from The View that is read. It may also be in the list as a field that moves in place.
  /// @param to The View that is written, which must overlap no other View of the list. It has the
  ///   element type, the rank and the extents of `from`, but its number of rows may differ.
  /// @param particles The axis of both Views that counts the particles.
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

  /// Adds a result of field(), which moves in place, and returns this list. Unlike a View, it must
  /// not be added twice.
  template <class F>
  Fields& add(const AdaptedField<F>& adapted) {
    launch_together(std::tuple(take(adapted)));
    return *this;
  }

  /// The number of fields that were added.
  std::size_t size() const { return list_.owners.size(); }
  /// Removes all fields from the list.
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
                           detail::RowElements<Field>::count(adapted) * Words::per_element,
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
