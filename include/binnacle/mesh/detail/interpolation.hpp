// The kernel of both interpolations. A thread adds up the samples of one particle, axis by axis.
// The order is fixed. So the bits are the same everywhere, if every product is a rounded_product.
#pragma once

#include "binnacle/group/detail/components.hpp"
#include "binnacle/mesh/detail/cloud.hpp"
#include "binnacle/mesh/detail/tuning.hpp"

namespace binnacle::detail {

/// A number for each particle, for each component and, in a gradient, for each axis.
template <class T>
struct Interpolated {
  Table<T> table;
  Count axis_stride;
};

struct Share {
  Count begin;
  Count end;
};

/// The forms of the kernel. With few samples, a loop over the components would cost much, so the
/// common numbers of them are written out. Three that are neighbors in memory can share vectors.
enum class Components { any, any_reproducibly, one, three, three_neighbors };

template <class Points, class Sample, class T, int D, bool Gradient>
struct Interpolation {
  Points points;
  Mesh<D> mesh;
  FieldLayout<D> layout;
  const Sample* field;
  Interpolated<T> results;
  bool accumulate;
  bool reproducible;

  /// Interpolates for every `Step`-th particle of a share.
  template <int Width, int Step, class Tables>
  BINNACLE_HOT void run(const Share& share, const Tables& tables) const {
    if (reproducible) return run<Width, Step, Components::any_reproducibly>(share, tables);
    // A GPU has no registers for three components of a wider spline.
    if constexpr (Width <= (Step == 1 ? 3 : 2) && !Gradient) {
      if (layout.components == 3 && layout.component_stride == 1 &&
          results.table.component_stride == 1)
        return run<Width, Step, Components::three_neighbors>(share, tables);
    }
    if constexpr (Width <= 2 && !Gradient) {
      if (layout.components == 3) return run<Width, Step, Components::three>(share, tables);
    }
    if constexpr (Width <= 3 && !Gradient) {
      if (layout.components == 1) return run<Width, Step, Components::one>(share, tables);
    }
    run<Width, Step, Components::any>(share, tables);
  }

 private:
  /// The slopes are per cell.
  struct Sums {
    double value;
    double slopes[D];
  };

  struct Located {
    Point<D> point;
    Footing<D> footing;
    bool found;
  };

  BINNACLE_HOT Located locate(Count i) const {
    Located located{points(i), {}, false};
    located.found = mesh.locate(located.point, located.footing);
    return located;
  }

  template <int Width, int Step, Components Form, class Tables>
  BINNACLE_HOT void run(const Share& share, const Tables& tables) const {
    constexpr bool exact = Form == Components::any_reproducibly;
    constexpr bool neighbors = Form == Components::three_neighbors;
    constexpr int abreast = neighbors || Form == Components::three ? 3 : 1;
    const int components = exact || Form == Components::any ? layout.components : abreast;
    const Count field_stride = neighbors ? 1 : layout.component_stride;
    const Count result_stride = neighbors ? 1 : results.table.component_stride;
    // A CPU locates each particle one turn early. That work then overlaps with the sums of the
    // particle before, which would otherwise wait for it.
    constexpr bool early = Step == 1;
    [[maybe_unused]] Located next{};
    if (early && share.begin < share.end) next = locate(share.begin);
    for (Count i = share.begin; i < share.end; i += Step) {
      if constexpr (Points::repeatable && Step > 1)
        points.read_ahead(min(i + 2 * Step, share.end - 1));
      T* const row = known_global(results.table.data) + i * results.table.row_stride;
      const auto [point, footing, found] = early ? next : locate(i);
      if (early && BINNACLE_LIKELY(i + 1 < share.end)) next = locate(i + 1);
      if (!BINNACLE_LIKELY(found)) {
        const Sums nothing[1] = {};
        for (int c = 0; c < components; ++c) put(row + c * result_stride, 0, nothing);
        continue;
      }
      const Cloud<D, Width> cloud(footing, layout, tables);
      double slopes[D][Width] = {};
      BINNACLE_UNROLL_FULLY
      for (int axis = 0; Gradient && axis < D; ++axis) {
        if (!mesh.is_clamped(axis, point[axis])) spline_slopes(footing.within[axis], slopes[axis]);
      }
      BINNACLE_NO_UNROLL
      for (int c = 0; c < components; c += abreast) {
        Sums sums[abreast] = {};
        sum_along<0, exact>(cloud, slopes, known_global(field) + c * field_stride, field_stride,
                            sums);
        put(row + c * result_stride, result_stride, sums);
      }
    }
  }

  // The sums over the axes from `First` on.
  template <int First, bool Exact, int Width, int Size>
  BINNACLE_HOT static void sum_along(const Cloud<D, Width>& cloud, const double (&slopes)[D][Width],
                                     const Sample* samples, Count stride, Sums (&sums)[Size]) {
    if constexpr (First == D) {
      BINNACLE_UNROLL_FULLY
      for (int c = 0; c < Size; ++c) sums[c].value = samples[c * stride];
    } else {
      BINNACLE_UNROLL_FULLY
      for (int step = 0; step < Width; ++step) {
        Sums inner[Size] = {};
        sum_along<First + 1, Exact>(cloud, slopes, samples + cloud.offsets[First][step], stride,
                                    inner);
        const double share = cloud.shares[First][step];
        BINNACLE_UNROLL_FULLY
        for (int c = 0; c < Size; ++c) {
          add<Exact>(step, sums[c].value, share, inner[c].value);
          if constexpr (Gradient) {
            add<Exact>(step, sums[c].slopes[First], slopes[First][step], inner[c].value);
            BINNACLE_UNROLL_FULLY
            for (int axis = First + 1; axis < D; ++axis)
              add<Exact>(step, sums[c].slopes[axis], share, inner[c].slopes[axis]);
          }
        }
      }
    }
  }

  template <bool Exact>
  BINNACLE_HOT static void add(int step, double& sum, double a, double b) {
    const double product = Exact ? rounded_product(a, b) : a * b;
    sum = step == 0 ? product : sum + product;
  }

  template <int Size>
  BINNACLE_HOT void put(T* first, Count stride, const Sums (&sums)[Size]) const {
    BINNACLE_UNROLL_FULLY
    for (int axis = 0; axis < (Gradient ? D : 1); ++axis) {
      T* const to = first + axis * results.axis_stride;
      const auto value = [&](int c) {
        return static_cast<T>(Gradient ? rounded_product(sums[c].slopes[axis], mesh.scale(axis))
                                       : sums[c].value);
      };
      if (accumulate) {
        BINNACLE_UNROLL_FULLY
        for (int c = 0; c < Size; ++c) to[c * stride] += value(c);
      } else {
        BINNACLE_UNROLL_FULLY
        for (int c = 0; c < Size; ++c) to[c * stride] = value(c);
      }
    }
  }
};

/// On a GPU each width has a kernel of its own, so that narrow ones need few registers.
template <class Tuning, class AnyInterpolation, int Width>
struct InterpolateTiles {
  using Shape = typename MeshTuning<Tuning>::template Interpolate<Width>;
  using Scratch = NoScratch;
  AnyInterpolation interpolation;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    const Count n = interpolation.points.n;
    const Share share{share_of<Shape>(team, n, 0) + team.team_rank(), share_of<Shape>(team, n, 1)};
    interpolation.template run<Width, Shape::threads>(share, NoTables{});
  }

  template <class Exec>
  void launch_if_wanted(const Call<Exec>& call) const {
    if (interpolation.mesh.width() != Width) return;
    // Several particles per thread make up for what it computes before the first.
    const Count tiles = ceil_div<Count>(interpolation.points.n, Shape::tile);
    call.teams("gather", short_share_teams<Tuning>(call.exec(), tiles, 16), *this);
  }
};

template <class AnyInterpolation>
struct InterpolateShares {
  AnyInterpolation interpolation;
  Count threads;

  BINNACLE_INLINE void operator()(Count thread) const {
    const Count n = interpolation.points.n;
    detail::with_width(interpolation.mesh.width(), *this,
                       Share{share_begin(n, threads, thread), share_begin(n, threads, thread + 1)});
  }

  template <int Width>
  BINNACLE_INLINE void with_width(const Share share) const {
    const OffsetTables tables(interpolation.layout, share.end - share.begin);
    interpolation.template run<Width, 1>(share, tables);
  }
};

template <class Tuning, class Exec, class AnyInterpolation>
void run_interpolation(const Call<Exec>& call, const AnyInterpolation& interpolation) {
  if constexpr (Tuning::for_host) {
    const Count threads =
        min(ceil_div<Count>(interpolation.points.n, 256), Tuning::wave(call.exec()));
    call.for_each("gather", threads, InterpolateShares<AnyInterpolation>{interpolation, threads});
  } else {
    InterpolateTiles<Tuning, AnyInterpolation, 1>{interpolation}.launch_if_wanted(call);
    InterpolateTiles<Tuning, AnyInterpolation, 2>{interpolation}.launch_if_wanted(call);
    InterpolateTiles<Tuning, AnyInterpolation, 3>{interpolation}.launch_if_wanted(call);
    InterpolateTiles<Tuning, AnyInterpolation, 4>{interpolation}.launch_if_wanted(call);
  }
}

/// Checks what the two calls share, and runs them. `written` is the View behind `results`.
template <class Tuning, bool Gradient, bool HasComponents, class Exec, class Positions, int D,
          class Field, class Written, class T>
void interpolate_into(const Call<Exec>& call, const Positions& positions, const Grid<D>& grid,
                      const Field& field, const Written& written, const Interpolated<T>& results,
                      const DepositOptions& options) {
  const char* const name = Gradient ? "gradients" : "values";
  auto points = points_of<D>(call.name(), positions);
  call.require_size(name, written.extent(0), "positions", points.n);
  const Mesh<D> mesh(call.name(), grid, options, width_of(options.scheme));
  const FieldLayout<D> layout = layout_of<HasComponents>(call, field, grid, mesh);
  call.require(results.table.components == layout.components, name, " have ",
               results.table.components, " components, but the field has ", layout.components);
  require_apart(call, name, written, "positions", positions, "field", field);
  run_interpolation<Tuning>(call, Interpolation<decltype(points), ValueOf<Field>, T, D, Gradient>{
                                      points, mesh, layout, elements_of(field), results,
                                      options.accumulate, options.reproducible});
}

}  // namespace binnacle::detail
