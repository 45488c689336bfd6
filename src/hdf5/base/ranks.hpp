// The processes that share a File. Rank 0 leads: it alone writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "hdf5/base/rows.hpp"

namespace binnacle::hdf5::detail {

class Exchanger;

/// This class is one process on its own. sets/mpi_ranks.cpp derives the ranks of a communicator
/// from it, and there every rank must make the same calls in the same order.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }

  /// This rank's part of `count` rows, which is also the part that a sort over the ranks leaves it.
  virtual Rows share(std::int64_t count) const { return {0, count}; }

  /// Runs `work`, which must not communicate. If it throws on any rank, this throws on all.
  virtual void together(const std::function<void()>& work) const { work(); }

  /// The same for work that is the leader's alone.
  void on_leader(const std::function<void()>& work) const {
    together([&] {
      if (rank() == 0) work();
    });
  }

  /// Each rank's value.
  template <class T>
  std::vector<T> all(const T& own) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(static_cast<std::size_t>(size()), own);
    gather_all(values.data(), sizeof own);
    return values;
  }

  /// Replaces each of `count` numbers, fewer than 2^31, by its sum over the ranks.
  virtual void add_up(std::int64_t* /*numbers*/, std::int64_t /*count*/) const {}

  /// The leader calls `use` on each rank's `count` rows in turn, and numbers the rows through all
  /// ranks. Another rank's rows come in small blocks, unless `in_one_block` is set.
  virtual void in_turn(const void* rows, std::int64_t count, std::size_t /*row_bytes*/,
                       const BlockUser& use, bool /*in_one_block*/) const {
    use({0, count}, static_cast<const std::byte*>(rows));
  }

  /// What moves one set's rows between the ranks. A process on its own has none.
  virtual std::shared_ptr<Exchanger> new_exchanger() const { return nullptr; }

 private:
  virtual void gather_all(void* /*values*/, std::size_t /*bytes_each*/) const {}
};

}  // namespace binnacle::hdf5::detail
