#pragma once

#include "binnacle/team/shape.hpp"

namespace binnacle::detail {

/// A thread's items of a tile that is often half empty, as a bucket's is, because its size is known
/// only roughly. They come in batches of `Size`. A batch is either skipped or done whole, so its
/// accesses overlap, and the empty items cost little.
///
/// A *crew* is some neighboring threads, and a batch of theirs has consecutive positions. So only
/// one crew has a batch that is partly empty. With two crews of two threads, and batches of two:
///
///     position   0 1 2 3 4 5 6 7 8 9
///     thread     0 1 0 1 2 3 2 3 0 1
///     item       0 0 1 1 0 0 1 1 2 2
template <class Shape, int Size>
class BatchedItems {
  static_assert(Shape::items % Size == 0);
  static constexpr int crew_size = Shape::threads % 32 == 0 ? 32 : 1;

 public:
  static constexpr int items = Shape::items;
  static constexpr int batch = Size;

  /// For a tile with `count` items.
  BINNACLE_INLINE BatchedItems(unsigned thread, int count)
      : first_(static_cast<int>(thread / crew_size * crew_size * Size + thread % crew_size)),
        left_(count - first_) {}

  /// The position of an item is `first() + offset(item)`. The offset is a constant in unrolled
  /// code.
  BINNACLE_INLINE int first() const { return first_; }
  BINNACLE_INLINE static constexpr int offset(int item) {
    return item / Size * Size * Shape::threads + item % Size * crew_size;
  }
  BINNACLE_INLINE int position(int item) const { return first_ + offset(item); }
  BINNACLE_INLINE bool has(int item) const { return offset(item) < left_; }

  /// For each batch that is not empty, calls `step(item)` for all its items, even the empty ones.
  /// With several steps, a batch takes one after the other.
  template <class... Steps>
  BINNACLE_INLINE void for_each(const Steps&... steps) const {
    // Otherwise the compiler keeps the results of all has() for the next call.
    left_ = not_hoisted(left_);
    BINNACLE_UNROLL
    for (int item = 0; item < items; item += Size) {
      if (has(item)) (for_batch(item, steps), ...);
    }
  }

  /// Sets `held[item]` to `read(base + position(item))`, or to 0 for an empty item.
  template <class T, class Read>
  BINNACLE_INLINE void load(T (&held)[items], Count base, const Read& read) const {
    BINNACLE_UNROLL
    for (T& one : held) one = {};
    for_each([&](int item) {
      if (has(item)) held[item] = read(base + first_ + offset(item));
    });
  }

 private:
  template <class Step>
  BINNACLE_INLINE static void for_batch(int first_item, const Step& step) {
    BINNACLE_UNROLL
    for (int i = 0; i < Size; ++i) step(first_item + i);
  }

  int first_;
  mutable int left_;
};

}  // namespace binnacle::detail
