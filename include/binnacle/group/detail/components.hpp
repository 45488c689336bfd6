// Values and results of one or several components, as the reduction kernels see them.
//
// Values come in `blocks()` blocks of `width` components of type `Scalar`, and
// `load(i, group, block)` gives one. A Kokkos::Array is one wide block, and a row of a rank-2 View
// is many narrow ones.
#pragma once

#include "binnacle/core/operators.hpp"
#include "binnacle/core/span.hpp"
#include "binnacle/team/detail/tuning.hpp"

namespace binnacle::detail {

template <class T, int Width>
struct Block {
  T parts[Width];
};

/// An operator applied to each component of a block.
template <class Op>
struct OnBlocks {
  Op op;
  template <class T, int Width>
  BINNACLE_INLINE void init(Block<T, Width>& block) const {
    BINNACLE_UNROLL
    for (int c = 0; c < Width; ++c) op.init(block.parts[c]);
  }
  template <class T, int Width>
  BINNACLE_INLINE void join(Block<T, Width>& block, const Block<T, Width>& more) const {
    BINNACLE_UNROLL
    for (int c = 0; c < Width; ++c) op.join(block.parts[c], more.parts[c]);
  }
};

template <class Values>
using BlockOf = Block<typename Values::Scalar, Values::width>;

template <class Values>
BINNACLE_INLINE int components_of(const Values& values) {
  return values.blocks() * Values::width;
}

template <class Values>
BINNACLE_INLINE auto component_of(const Values& values, Count i, int component) {
  return pick(values.load(i, -1, component / Values::width).parts, component % Values::width);
}

/// Values that are computed from other values overload these three functions. They are the steps of
/// a `load`: read from the source, look up what the group adds, and convert the two. A kernel takes
/// the steps apart, so that it can start many reads before it converts the first.
template <class Values>
BINNACLE_INLINE const Values& source_of(const Values& values) {
  return values;
}
template <class Values, class Group>
BINNACLE_INLINE NoScratch look_up(const Values& /*values*/, Group /*group*/, int /*block*/) {
  return {};
}
template <class Values>
BINNACLE_INLINE BlockOf<Values> converted(const Values& /*values*/, const BlockOf<Values>& given,
                                          NoScratch /*nothing*/) {
  return given;
}

template <class Values>
using SourceOf = std::decay_t<decltype(source_of(std::declval<Values>()))>;

/// `Base` with fewer items per thread, where blocks are so wide that they would not fit registers.
template <class Base, class Values>
using ShapeFor =
    Shape<typename Base::Warp, Base::threads,
          max(1, min<int>(Base::items, 8 * Base::items / sizeof(BlockOf<Values>))), Base::resident>;

template <class T, class = void>
struct ArrayTraits {
  static constexpr bool is_array = false;
  static constexpr int size = 1;
  using Element = T;
};
template <class T>
struct ArrayTraits<
    T, std::enable_if_t<std::is_same_v<T, Kokkos::Array<typename T::value_type, T::size()>>>> {
  static constexpr bool is_array = true;
  static constexpr int size = static_cast<int>(T::size());
  using Element = typename T::value_type;
};

/// Whether a View or a computed input has a second extent, or Kokkos::Arrays as its elements.
template <class Input>
inline constexpr bool has_components =
    rank_of<Input>() == 2 || ArrayTraits<ValueOf<Input>>::is_array;
/// The type of one of those components.
template <class Input>
using ComponentOf = std::conditional_t<rank_of<Input>() == 2, ValueOf<Input>,
                                       typename ArrayTraits<ValueOf<Input>>::Element>;

/// The type that `Op` joins in a result of type `T`. That is the element of a Kokkos::Array if `Op`
/// takes it, and else `T` itself.
template <class T, class Op>
using ScalarOf = std::conditional_t<is_operator_on<Op, typename ArrayTraits<T>::Element>,
                                    typename ArrayTraits<T>::Element, T>;

template <class T, class Reader>
struct ElementValues {
  using Scalar = T;
  using Given = typename Reader::value_type;
  static constexpr bool split = ArrayTraits<Given>::is_array && !ArrayTraits<T>::is_array;
  static constexpr int width = split ? ArrayTraits<Given>::size : 1;
  Reader reader;

  BINNACLE_INLINE static constexpr int blocks() { return 1; }
  BINNACLE_INLINE Block<T, width> load(Count i, Count /*group*/, int /*block*/) const {
    const Given given = reader(i);
    Block<T, width> block;
    if constexpr (split) {
      BINNACLE_UNROLL
      for (int c = 0; c < width; ++c) block.parts[c] = static_cast<T>(given[c]);
    } else {
      block.parts[0] = static_cast<T>(given);
    }
    return block;
  }
};

template <class T, class Reader>
BINNACLE_INLINE void read_ahead(const ElementValues<T, Reader>& values, Count i) {
  read_ahead(values.reader, i);
}

/// Rows of components with any strides.
template <class T>
struct Table {
  T* data;
  Count rows;
  int components;
  Count row_stride;
  Count component_stride;

  static Table packed(T* data, Count rows, int components) {
    return {data, rows, components, components, 1};
  }
  BINNACLE_INLINE T& operator()(Count row, int component) const {
    return known_global(data)[row * row_stride + component * component_stride];
  }
};

template <class T, class Given>
struct RowValues {
  using Scalar = T;
  static constexpr int width = 1;
  Table<Given> table;

  BINNACLE_INLINE int blocks() const { return table.components; }
  BINNACLE_INLINE Block<T, 1> load(Count i, Count /*group*/, int block) const {
    return {{static_cast<T>(table(i, block))}};
  }
};

template <class T, class Given>
BINNACLE_INLINE void read_ahead(const RowValues<T, Given>& values, Count i) {
  BINNACLE_NO_UNROLL
  for (int c = 0; c < values.blocks(); ++c) prefetch(&values.table(i, c));
}

template <class Values>
inline constexpr bool are_rows = false;
template <class T, class Given>
inline constexpr bool are_rows<RowValues<T, Given>> = true;

template <class T>
struct Ones {
  using Scalar = T;
  static constexpr int width = 1;
  BINNACLE_INLINE static constexpr int blocks() { return 1; }
  BINNACLE_INLINE static Block<T, 1> load(Count, Count, int) { return {{1}}; }
};

/// Whether values may have more than one component.
template <class Values>
inline constexpr bool has_several_components = Values::width > 1 || are_rows<Values>;

/// How a team that reduces into an array of about `Bytes` bytes reads its values. Values that look
/// something up by group specialize this, to `stage` that table in scratch if `Stages` allows it.
template <class Values, int Bytes, bool Stages>
struct TeamValues {
  /// The elements of the array, and the components that must stay together.
  static constexpr int capacity = Bytes / sizeof(typename Values::Scalar);
  static constexpr int unit = 1;
  using Scratch = NoScratch;

  /// Returns values for the components from `first` to `end`. They are valid after a barrier.
  template <class Shape>
  BINNACLE_INLINE static const Values& stage(const Values& values, Scratch& /*scratch*/,
                                             int /*thread*/, int /*groups*/, int /*first*/,
                                             int /*end*/) {
    return values;
  }
};

/// Values in the order of a permutation, or as they are if it is null.
template <class Values>
struct PermutedValues {
  using Scalar = typename Values::Scalar;
  static constexpr int width = Values::width;
  Values values;
  const Count* permutation;

  BINNACLE_INLINE int blocks() const { return values.blocks(); }
  BINNACLE_INLINE auto load(Count i, Count group, int block) const {
    return values.load(permutation == nullptr ? i : permutation[i], group, block);
  }
};

/// A View of rank 1 or 2 as a table of `T`, which is its element or that of its Kokkos::Array.
template <class T, class View>
Table<T> table_of(const View& view) {
  constexpr int width =
      std::is_same_v<std::remove_const_t<T>, ValueOf<View>> ? 1 : ArrayTraits<ValueOf<View>>::size;
  static_assert(rank_of<View>() == 1 || width == 1,
                "binnacle: components are a second extent or a Kokkos::Array, not both");
  Table<T> table{reinterpret_cast<T*>(elements_of(view)), static_cast<Count>(view.extent(0)), width,
                 static_cast<Count>(view.stride(0)) * width, 1};
  if constexpr (rank_of<View>() == 2) {
    table.components = static_cast<int>(view.extent(1));
    table.component_stride = static_cast<Count>(view.stride(1));
  }
  return table;
}

template <class T, class Input>
auto values_of(const Input& input) {
  if constexpr (rank_of<Input>() == 2) {
    return RowValues<T, const ValueOf<Input>>{table_of<const ValueOf<Input>>(input)};
  } else {
    return ElementValues<T, decltype(reader_of(input))>{reader_of(input)};
  }
}

template <class Input>
std::size_t rows_of(const Input& input) {
  if constexpr (is_computed<Input>) {
    return input.size();
  } else {
    return input.extent(0);
  }
}

template <class Exec, class Input>
inline constexpr bool are_values = is_input<Exec, Input> || is_readable_view<Exec, Input, 2>();

template <class Exec, class View>
inline constexpr bool are_results =
    is_writable_view<Exec, View, 1>() || is_writable_view<Exec, View, 2>();

/// The group of `id`, or -1 if it is stray.
template <class Id>
BINNACLE_INLINE Count group_of(Id id, Count groups) {
  return static_cast<std::uint64_t>(id) < static_cast<std::uint64_t>(groups)
             ? static_cast<Count>(id)
             : -1;
}

/// A thread takes every `step`-th row, because a GPU starts threads more slowly than it
/// could write one element with each.
template <class T, class Op>
struct InitResults {
  Table<T> results;
  Op op;
  Count step;
  BINNACLE_INLINE void operator()(Count first) const {
    for (Count row = first; row < results.rows; row += step) {
      for (int c = 0; c < results.components; ++c) op.init(results(row, c));
    }
  }
};

template <class Exec, class T, class Op>
void init_results(const Call<Exec>& call, Table<T> results, const Op& op) {
  // Neighboring threads of a GPU should write neighboring elements.
  if (!runs_on_host<Exec> && results.component_stride == 1 &&
      results.row_stride == results.components)
    results = Table<T>::packed(results.data, results.rows * results.components, 1);
  constexpr Count most_gpu_threads = 1 << 20;
  const Count threads = runs_on_host<Exec> ? results.rows : min(results.rows, most_gpu_threads);
  call.for_each("init", threads, InitResults<T, Op>{results, op, threads});
}

/// A reducer is a function `(call, values, results, op)` that joins values into results by group.
template <class Exec, class Reducer, class Values, class T, class Op>
void reduce_with(const Call<Exec>& call, const Reducer& reducer, const Values& values,
                 const Table<T>& results, const Op& op, bool accumulate) {
  if (results.rows == 0 || results.components == 0) return;
  if (!accumulate) init_results(call, results, op);
  reducer(call, values, results, op);
}

template <class Exec, class Values, class T>
void require_components(const Call<Exec>& call, const Values& values, const Table<T>& results) {
  call.require(components_of(values) == results.components, "values have ", components_of(values),
               " components, but results have ", results.components);
}

}  // namespace binnacle::detail
