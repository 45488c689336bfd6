// Scattered particles are brought together by *stretch*, which is a range of 2^shift offsets
// in the field.
#pragma once

#include "binnacle/mesh/detail/field_layout.hpp"

namespace binnacle::detail {

template <int D>
struct Stretches {
  /// The offset of the last sample.
  Count last = 0;
  int shift = 0;
  /// Once the particles are in order, the row at which each stretch begins. Otherwise null.
  const Count* starts = nullptr;

  /// Makes at most `most` of them, and more than half as many if the field has the samples.
  static Stretches of(const FieldLayout<D>& layout, Count most) {
    Stretches stretches;
    for (const SampleAxis& axis : layout.axes) stretches.last += (axis.samples - 1) * axis.stride;
    while (stretches.size() > most) ++stretches.shift;
    return stretches;
  }

  BINNACLE_INLINE Count size() const { return (last >> shift) + 1; }

  BINNACLE_INLINE int of(const Footing<D>& footing, const FieldLayout<D>& layout) const {
    Count offset = 0;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis)
      offset += layout.axes[axis].offset(footing.anchor[axis], 0);
    return static_cast<int>(offset >> shift);
  }

  /// Within its stretch a particle lies anywhere, and a GPU's cache would fill sector by sector,
  /// which is slow. So a tile of `count` rows from `row` asks for its own share of its stretch, in
  /// order.
  template <class Totals>
  BINNACLE_INLINE void prefetch_share(const Totals& totals, const FieldLayout<D>& layout, Count n,
                                      Count row, int count, int thread, int threads) const {
    if (starts == nullptr || row >= n) return;
    constexpr int line = 64 / sizeof(typename Totals::Cell);
    constexpr int most_lines_per_row = 4;
    const Count next = first_where<Count>(1, size(), [&](Count k) { return starts[k] > row; });
    const Count begin = starts[next - 1];
    const Count end = next < size() ? starts[next] : n;
    const float per_row = static_cast<float>(Count{1} << shift) / static_cast<float>(end - begin);
    if (per_row > most_lines_per_row * line) return;
    const auto offset_at = [&](Count at) {
      return min(last, ((next - 1) << shift) +
                           static_cast<Count>(static_cast<float>(at - begin) * per_row));
    };
    const Count stop = offset_at(min(row + count, end));
    const int planes = layout.component_stride > last ? layout.components : 1;
    for (Count at = offset_at(row) + thread * line; at < stop; at += threads * line) {
      for (int plane = 0; plane < planes; ++plane)
        totals.read_ahead(at + plane * layout.component_stride);
    }
  }
};

}  // namespace binnacle::detail
