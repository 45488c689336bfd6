#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "binnacle/group/detail/move_columns.hpp"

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

namespace detail {

template <class Tuning, class Exec>
class Permuter;

/// Copies one word of each row of an adapted field out to a column, or back.
template <class F>
struct MoveAdapted {
  using Element = std::remove_reference_t<std::invoke_result_t<const F&, std::int64_t>>;
  using Word = WordOf<Element>;
  F f;
  AnyIndices row;
  int word;
  Word* column;
  bool out;

  BINNACLE_INLINE void operator()(Count i) const {
    Word& in_field = reinterpret_cast<Word*>(&f(row(i)))[word];
    (out ? column[i] : in_field) = out ? in_field : column[i];
  }
};

/// What a Fields holds.
struct FieldList {
  struct Entry {
    Column column;
    Count from_rows;
    Count to_rows;
    int field;
    bool in_place() const { return column.from == column.to; }
  };
  struct Adapted {
    Count rows;
    int word_bytes;
    int field;
    /// Takes a Call on the list's execution space, and room for one word a row.
    std::function<void(const void* call, const RowMap& map, char* column)> move;
  };

  std::vector<Entry> entries;
  std::vector<Adapted> adapted;
  /// One for each field, which keeps its Views alive.
  std::vector<std::shared_ptr<const void>> owners;
};

}  // namespace detail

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

  /// A field that moves from one View to another, which must not overlap any field of the list.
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
    const auto move = [f = adapted.f](const void* erased, const RowMap& map, char* bytes) {
      const auto& call = *static_cast<const Call<execution_space>*>(erased);
      auto* const column = reinterpret_cast<typename Move::Word*>(bytes);
      for (int word = 0; word < words_in<typename Move::Element>; ++word) {
        call.for_each("gather", map.rows, Move{f, map.from, word, column, true});
        call.for_each("copy_back", map.rows, Move{f, map.to, word, column, false});
      }
    };
    list_.adapted.push_back(
        {adapted.n, sizeof(typename Move::Word), static_cast<int>(list_.owners.size()), move});
    list_.owners.emplace_back();
    return *this;
  }

  /// The number of fields that were added.
  std::size_t size() const { return list_.owners.size(); }
  void clear() { list_ = {}; }

 private:
  template <class, class>
  friend class detail::Permuter;
  detail::FieldList list_;
};

}  // namespace binnacle
