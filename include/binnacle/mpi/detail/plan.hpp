// The plan by which rows move between ranks. A sort, a route and a halo each make one.
//
// A rank has a list of the rows that it gives, and a list of the rows that it fills. Each list has
// a stretch for every rank. Row k of the stretch that rank a has for rank b goes to row k of the
// stretch that b has for a. A rank's stretches for itself hold the rows that stay, the stayers.
//
//     rank 1 of 3     for 0 | stayers | for 2
//     before          3     | 0 1 4   | 2         a route with the destinations 1 1 2 0 1
//     after           0 1   | 2 3 4   | 5         two rows come from rank 0, and one from rank 2
#pragma once

#include <vector>

#include "binnacle/core/call.hpp"
#include "binnacle/group/detail/columns.hpp"
#include "binnacle/mpi/communicator.hpp"

namespace binnacle::detail {

/// One of the two lists.
struct PlanSide {
  /// Where each rank's stretch begins, and then the length of the list.
  std::vector<Count> offsets;
  /// The number of rows that a field must have.
  Count rows;
  /// The row at each place of the list.
  AnyIndices order;
  /// Whether `order` gives the place of each row instead. A sort that keeps few stayers leaves its
  /// result in this form. The stayers then join the arrivals, and one pass writes all rows in
  /// order. Otherwise, each rank's arrivals would take a pass of their own over the same cache
  /// lines.
  bool inverted = false;

  Count size() const { return offsets.back(); }
  Count size_for(int rank) const { return offsets[rank + 1] - offsets[rank]; }
  /// The rows at the places from `place` on.
  AnyIndices from(Count place) const {
    return {order.data + place * order.stride, order.stride, order.bytes};
  }
};

struct ExchangePlan {
  enum Kind { sort, route, halo };
  mpi::Communicator comm;
  Kind kind;
  PlanSide before;
  PlanSide after;
  /// A route's stayers keep their order. Those before `still[0]` go to later rows, those from
  /// `still[1]` on go to earlier rows, and those between do not move.
  Count still[2] = {};
};

enum class Direction {
  forward,
  back,
  /// Like back, but the rows are left in their buffer, to be joined into the rows they came from.
  join
};

/// Whether kernels on `exec` would run on the calling thread alone.
template <class Exec>
bool is_one_thread(const Exec& exec) {
  return is_synchronous<Exec> && exec.concurrency() == 1;
}

template <class Index>
struct InvertOrder {
  const Index* order;
  Index* inverse;
  BINNACLE_INLINE void operator()(Count i) const { inverse[order[i]] = static_cast<Index>(i); }
};

template <class Exec, class Index>
void invert_in_place(Call<Exec>& call, Index* order, Count n) {
  Index* const copy = call.carve([&](Arena& arena) { return arena.take<Index>(n); });
  call.copy(copy, order, n);
  call.for_each("invert", n, InvertOrder<Index>{copy, order});
}

}  // namespace binnacle::detail
