// Where the samples of a field lie in memory. An *element* is one component of one sample.
#pragma once

#include <algorithm>

#include "binnacle/mesh/detail/mesh.hpp"

namespace binnacle::detail {

struct SampleAxis {
  int samples;
  int lead;
  bool wraps;
  Count stride;

  /// The sample that is `step` after the first of an anchor, wrapped or moved to the nearer end.
  BINNACLE_INLINE unsigned sample(int anchor, int step) const {
    Count index = Count{anchor} + lead + step;
    if (static_cast<std::uint64_t>(index) >= static_cast<unsigned>(samples)) {
      if (!wraps) return index < 0 ? 0 : samples - 1;
      BINNACLE_NO_UNROLL
      while (index < 0) index += samples;
      BINNACLE_NO_UNROLL
      while (index >= samples) index -= samples;
    }
    return static_cast<unsigned>(index);
  }

  BINNACLE_INLINE Count offset(int anchor, int step) const { return sample(anchor, step) * stride; }
};

template <int D>
struct FieldLayout {
  SampleAxis axes[D];
  int components;
  Count component_stride;

  /// That of one array of all samples, numbered like the cells of a grid.
  static FieldLayout flat(const Mesh<D>& mesh, Numbering numbering, Count stride) {
    FieldLayout layout{{}, 1, 0};
    for (int axis = 0; axis < D; ++axis)
      layout.axes[axis] = {mesh.samples(axis), mesh.lead(axis), mesh.wraps(axis), 0};
    layout.pack_axes(numbering, stride);
    return layout;
  }

  Count samples() const {
    Count total = 1;
    for (const SampleAxis& axis : axes) total *= axis.samples;
    return total;
  }
  Count elements() const { return samples() * components; }
  bool is_x_fastest() const { return axes[0].stride < axes[D - 1].stride; }

  /// The same elements with no gaps, and as nearly as can be in the same order.
  FieldLayout packed() const {
    const bool interleaved = component_stride <= min(axes[0].stride, axes[D - 1].stride);
    FieldLayout layout = *this;
    layout.pack_axes(is_x_fastest() ? Numbering::x_fastest : Numbering::x_slowest,
                     interleaved ? components : 1);
    layout.component_stride = interleaved ? 1 : samples();
    return layout;
  }

 private:
  void pack_axes(Numbering numbering, Count stride) {
    Kokkos::Array<int, D> extents{};
    for (int axis = 0; axis < D; ++axis) extents[axis] = axes[axis].samples;
    const auto strides = strides_of<D>(extents, numbering, stride);
    for (int axis = 0; axis < D; ++axis) axes[axis].stride = strides[axis];
  }
};

/// Finds the elements of a field by their offsets in its packed layout.
template <int D>
class Elements {
 public:
  explicit Elements(const FieldLayout<D>& layout)
      : layout_(layout),
        packed_(layout.packed()),
        is_packed_(layout.components == 1 || layout.component_stride == packed_.component_stride) {
    for (int axis = 0; axis < D; ++axis) {
      is_packed_ &=
          layout.axes[axis].samples == 1 || layout.axes[axis].stride == packed_.axes[axis].stride;
    }
  }

  BINNACLE_INLINE int component(Count element) const {
    if (packed_.components == 1) return 0;
    return static_cast<int>(element / packed_.component_stride % packed_.components);
  }

  BINNACLE_INLINE Count offset(Count element) const {
    if (is_packed_) return element;
    Count at = component(element) * layout_.component_stride;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const SampleAxis& packed = packed_.axes[axis];
      at += element / packed.stride % packed.samples * layout_.axes[axis].stride;
    }
    return at;
  }

 private:
  FieldLayout<D> layout_;
  FieldLayout<D> packed_;
  bool is_packed_;
};

/// Whether `Field` is a View of floats or doubles with one axis or D for the samples, and a last
/// one for the components if it has those.
template <class Exec, class Field, int D, bool HasComponents>
constexpr bool is_field() {
  constexpr int more = HasComponents ? 1 : 0;
  return is_real<ValueOf<Field>> &&
         (is_readable_view<Exec, Field, 1 + more>() || is_readable_view<Exec, Field, D + more>());
}

/// Throws unless the field has the mesh's samples.
template <bool HasComponents, class Exec, class Field, int D>
FieldLayout<D> layout_of(const Call<Exec>& call, const Field& field, const Grid<D>& grid,
                         const Mesh<D>& mesh) {
  constexpr int sample_axes = rank_of<Field>() - (HasComponents ? 1 : 0);
  const auto stride = [&](int axis) { return static_cast<Count>(field.stride(axis)); };
  bool are_cells = true;
  for (int axis = 0; axis < D; ++axis) are_cells &= mesh.samples(axis) == grid.cells()[axis];
  const char* const whole = are_cells ? "the grid" : "the grid with its nodes and ghost layers";
  auto layout =
      FieldLayout<D>::flat(mesh, grid.options().numbering, sample_axes == 1 ? stride(0) : 0);
  if constexpr (sample_axes == 1) {
    call.require_size("field", field.extent(0), whole, layout.samples());
  } else {
    for (int axis = 0; axis < D; ++axis) {
      call.require(static_cast<Count>(field.extent(axis)) == mesh.samples(axis),
                   "an axis of the field has ", field.extent(axis), " elements, but that of ",
                   whole, " has ", mesh.samples(axis));
      layout.axes[axis].stride = stride(axis);
    }
  }
  if constexpr (HasComponents) {
    call.template require_holds<int>("a component's number", field.extent(sample_axes));
    layout.components = static_cast<int>(field.extent(sample_axes));
    layout.component_stride = stride(sample_axes);
  }
  return layout;
}

}  // namespace binnacle::detail
