#pragma once

#include "binnacle/team/shape.hpp"

namespace binnacle {

enum class Counting {
  atomic,        ///< one counter per bin, shared by the team
  packed_bytes,  ///< for few bins: each thread counts in bytes of its own, four to a word
};

/// Counts into `Bins` bins in scratch, up to 2^32 - 1 each. See shape.hpp for the rules of a call.
template <class Shape, int Bins, Counting How = Counting::atomic>
class TeamHistogram {
  static constexpr bool packed = How == Counting::packed_bytes;
  static constexpr int rows = detail::ceil_div(Bins, 4);

 public:
  struct Scratch {
    unsigned counts[4 * rows];
    /// For packed bytes. Row r has a word per thread, whose bytes count the bins 4 r to 4 r + 3.
    unsigned words[packed ? rows * Shape::threads : 1];
  };

  /// Collective. Starts from zero, and ends in a barrier.
  template <class Team>
  BINNACLE_INLINE TeamHistogram(const Team& team, Scratch& scratch)
      : scratch_(scratch), thread_(team.team_rank()) {
    for (int bin = thread_; bin < 4 * rows; bin += Shape::threads) scratch.counts[bin] = 0;
    if constexpr (packed) {
      for (int row = 0; row < rows; ++row) scratch.words[row * Shape::threads + thread_] = 0;
    }
    detail::barrier<Shape>(team);
  }

  /// Not collective: any thread, any number of times.
  BINNACLE_INLINE void add(int bin) {
    if constexpr (packed) {
      scratch_.words[(bin >> 2) * Shape::threads + thread_] += 1U << (bin & 3) * 8;
      if (++pending_ == 255) {  // one more could overflow a byte
        BINNACLE_NO_UNROLL
        for (int row = 0; row < rows; ++row) flush(row, thread_, thread_ + 1, 1);
        pending_ = 0;
      }
    } else {
      detail::scratch_add<Shape>(scratch_.counts[bin], 1);
    }
  }

  /// Collective. Makes count() valid, until the next add(), before which a barrier is owed.
  template <class Team>
  BINNACLE_INLINE void finish(const Team& team) {
    detail::barrier<Shape>(team);
    if constexpr (packed) {
      // Several threads share the summing of a row. Each takes every `parts`-th word, and few
      // enough of them that its sums fit 16 bits.
      constexpr int parts =
          detail::max(Shape::threads / rows, detail::ceil_div(Shape::threads, 256));
      for (int job = thread_; job < rows * parts; job += Shape::threads) {
        flush(job / parts, job % parts, Shape::threads, parts);
      }
      pending_ = 0;
      detail::barrier<Shape>(team);
    }
  }

  BINNACLE_INLINE unsigned count(int bin) const { return scratch_.counts[bin]; }

 private:
  // Moves the bytes of a row's columns begin, begin + step, ... into the counts.
  BINNACLE_INLINE void flush(int row, int begin, int end, int step) {
    unsigned even = 0;
    unsigned odd = 0;
    for (int column = begin; column < end; column += step) {
      unsigned& word = scratch_.words[row * Shape::threads + column];
      even += word & 0x00ff00ffU;
      odd += word >> 8 & 0x00ff00ffU;
      word = 0;
    }
    unsigned* const counts = scratch_.counts + 4 * row;
    detail::scratch_add<Shape>(counts[0], even & 0xffffU);
    detail::scratch_add<Shape>(counts[1], odd & 0xffffU);
    detail::scratch_add<Shape>(counts[2], even >> 16);
    detail::scratch_add<Shape>(counts[3], odd >> 16);
  }

  Scratch& scratch_;
  int thread_;
  int pending_ = 0;
};

}  // namespace binnacle
