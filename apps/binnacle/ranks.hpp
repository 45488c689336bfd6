// The processes that share a run. one_rank.cpp and mpi_ranks.cpp hold all that differs between one
// and many.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "binnacle/sort/options.hpp"
#include "hdf5/write/gather.hpp"
#include "kernels.hpp"

namespace cli {

using binnacle::hdf5::detail::BlockUser;
using binnacle::hdf5::detail::Indices;
using binnacle::hdf5::detail::Rows;

using SortedKeys = Kokkos::View<const std::uint64_t*, Exec::memory_space>;

/// A rank's rows of a cell that other ranks have rows of too; none if there is no such cell.
struct SharedCell {
  Rows rows;
  int first_rank = 0;
};

/// One column of a table, times a factor for each row unless `weights` is null.
struct WeightedValue {
  const double* values;
  std::int64_t stride;
  const double* weights;

  KOKKOS_FUNCTION double operator()(std::int64_t row) const {
    return weights == nullptr ? values[row * stride] : weights[row] * values[row * stride];
  }
};

/// Takes each rank's share of a set's rows to their places in the sorted order. A sort for `sort`
/// makes the first two calls, and one for `cells` the last.
class Shuffle {
 public:
  /// Fills a block with the rows of the share from `first` on.
  using Reader = std::function<void(const Table& block, std::int64_t first)>;

  virtual ~Shuffle() = default;

  /// The set's row for each of this rank's places, on the host.
  virtual Indices permutation() = 0;

  /// Reorders the share, which is on the host and may be overwritten, and gives the leader all
  /// rows block by block.
  virtual void hand_over(std::byte* share, std::size_t row_bytes, const BlockUser& use) = 0;

  /// The rows at this rank's places.
  virtual Table arrange(std::int64_t columns, const Reader& read) = 0;
};

enum class Outcome { succeeded, failed_here, failed_elsewhere };

/// Every rank makes the same calls, in the same order. Rank 0 leads: it alone writes and prints.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  bool leads() const { return rank() == 0; }

  /// This rank's part of `count` rows. The lower ranks get the rest, as after a sort.
  Rows share(std::int64_t count) const {
    const auto start = [&](int of) {
      return count / size() * of + std::min<std::int64_t>(count % size(), of);
    };
    return {start(rank()), start(rank() + 1)};
  }

  /// Runs `work`. If it throws on any rank, this throws on all.
  virtual void together(const std::function<void()>& work) const = 0;

  /// The same for work that is the leader's alone.
  void on_leader(const std::function<void()>& work) const {
    together([&] {
      if (leads()) work();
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

  /// The leader calls `use` on each rank's `count` rows in turn, and numbers them through all
  /// ranks. Unless `whole`, another rank's come in small blocks.
  virtual void in_turn(const void* rows, std::int64_t count, std::size_t row_bytes,
                       const BlockUser& use, bool whole = false) const = 0;

  /// Sorts the keys of all ranks' shares, and may overwrite them. `sorted` becomes a part of the
  /// result that is as large as the share.
  virtual std::unique_ptr<Shuffle> sort(const Numbers& keys, Rows share,
                                        const binnacle::SortOptions& window,
                                        SortedKeys& sorted) const = 0;

  /// Sums over a cell that lies on several ranks are reproducible only if they are taken at once.
  /// This gives them for each cell that any rank has a part of, by the rank where the cell begins.
  virtual std::vector<double> sum_shared(const WeightedValue& value, const SharedCell& first,
                                         const SharedCell& last) const = 0;

  /// Ends the run. The rank that reports a failure is the first of those that have failed, or one
  /// that has failed while the others are still at work after 20 seconds.
  virtual Outcome end(bool has_failed) const = 0;

 private:
  virtual void gather_all(void* values, std::size_t bytes_each) const = 0;
};

std::unique_ptr<Ranks> one_rank();

/// Starts MPI. Only a build with MPI has it.
std::unique_ptr<Ranks> mpi_ranks();

}  // namespace cli
