// Gives each key that occurs on any rank to one rank, its owner, which joins the ranks' results.
#pragma once

#include "binnacle/group/detail/reduce_segments.hpp"
#include "binnacle/mpi/exchange.hpp"
#include "binnacle/sort/runs.hpp"

namespace binnacle::detail {

/// Gives each row the results of its segment.
template <class T>
struct SpreadRows {
  const Count* offsets;
  Table<T> from;
  Table<T> to;
  BINNACLE_INLINE void operator()(Count segment) const {
    for (Count row = offsets[segment]; row < offsets[segment + 1]; ++row) {
      for (int c = 0; c < to.components; ++c) to(row, c) = from(segment, c);
    }
  }
};

/// All its members are collective.
template <class Tuning, class Exec, class Key>
class GroupOwners {
  using Memory = typename Exec::memory_space;

 public:
  template <class T>
  using Rows = Kokkos::View<T**, Kokkos::LayoutRight, Memory>;

  /// `keys` are this rank's, ascending and each once. The call's temporaries are held meanwhile.
  GroupOwners(Call<Exec>& call, const mpi::Communicator& comm,
              const Kokkos::View<Key*, Memory>& keys)
      : call_(call), hold_(call), comm_(comm) {
    mpi::Balance<> balance;
    balance.keep_equal_keys_together = true;
    ExchangeAccess::fill<Tuning>(
        call_, comm, exchange_, balance, [&] { return size_of(keys); },
        [&](const auto& sorted, const auto& permutation) {
          call_.copy(sorted.data, span_as<StoredKey<Key>>(keys).data, size_of(keys));
          call_.for_each("positions", size_of(keys),
                         Iota<Count>{reinterpret_cast<Count*>(permutation.data)});
          return KeyOrder<StoredKey<Key>>::template of<Key>(0, bits_of<Key>, false);
        });
    comm.together([&] {
      const auto compaction = call_.carve(
          [&](Arena& arena) { return Compaction<Tuning>(call_.exec(), arena, exchange_.size()); });
      runs_ = find_runs(call_, compaction, reader_of(exchange_.keys()), exchange_.size(), 0);
    });
  }

  /// The keys that this rank owns.
  const Kokkos::View<Key*, Memory>& keys() const { return runs_.keys; }

  /// Uninitialised rows.
  template <class T>
  Rows<T> allocate(Count rows, int components) const {
    Rows<T> result;
    comm_.together([&] { result = call_.template allocate<Rows<T>>("partial", rows, components); });
    return result;
  }

  /// Joins the ranks' rows, one for each of their keys, into those of the owned keys.
  template <class T, class Op>
  void join(const Rows<T>& local, const Table<T>& owned, const Op& op) {
    const Rows<T> received = allocate<T>(exchange_.size(), owned.components);
    move_between_ranks<Tuning>(call_, ExchangeAccess::plan_of(exchange_), Direction::forward, local,
                               received);
    comm_.together([&] {
      const auto reducer = call_.carve([&](Arena& arena) {
        return SegmentReducer<Tuning>(call_.exec(), arena, exchange_.size(), owned.components,
                                      sizeof(T));
      });
      const OffsetCursor<Span<const Count>> cursor{{runs_.offsets.data()}, owned.rows};
      reduce_with(call_, reducer.along(cursor), RowValues<T, T>{table_of<T>(received)}, owned, op,
                  false);
      fence(call_.exec(), call_.label("partial"));  // `received` is about to be freed
    });
  }

  /// Sends the row of each owned key to every rank that has the key.
  template <class T>
  void share(const Table<T>& owned, const Rows<T>& local) {
    const Rows<T> received = allocate<T>(exchange_.size(), owned.components);
    call_.for_each("spread", owned.rows,
                   SpreadRows<T>{runs_.offsets.data(), owned, table_of<T>(received)});
    move_between_ranks<Tuning>(call_, ExchangeAccess::plan_of(exchange_), Direction::back, received,
                               local);
  }

 private:
  Call<Exec>& call_;
  typename Call<Exec>::Hold hold_;
  const mpi::Communicator& comm_;
  mpi::Exchange<Key, Memory, Count> exchange_;
  KeyRuns<Key, Memory> runs_;
};

}  // namespace binnacle::detail
