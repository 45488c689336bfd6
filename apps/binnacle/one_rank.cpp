#include <algorithm>

#include "binnacle/sort/sort.hpp"
#include "ranks.hpp"

namespace cli {
namespace {

struct Invert {
  Numbers permutation;
  Numbers inverse;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    inverse(permutation(i)) = static_cast<std::uint64_t>(i);
  }
};

struct PlaceRow {
  Table block;
  const std::uint64_t* places;
  Table values;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (std::size_t column = 0; column < block.extent(1); ++column) {
      values(places[row], column) = block(row, column);
    }
  }
};

/// It keeps the permutation only in the form that its caller turns out to need.
class LocalShuffle : public Shuffle {
 public:
  explicit LocalShuffle(const Numbers& permutation)
      : count_(static_cast<std::int64_t>(permutation.size())), permutation_(permutation) {}

  Indices permutation() override {
    if (permutation_.size() > 0) on_host_ = to_host(std::exchange(permutation_, Numbers()));
    return {on_host_.data(), count_};
  }

  void hand_over(std::byte* share, std::size_t row_bytes, const BlockUser& use) override {
    binnacle::hdf5::detail::gather_blocks(share, permutation(), row_bytes, use);
  }

  /// Blocks are scattered as they are read, so that the rows are in memory once.
  Table arrange(std::int64_t columns, const Reader& read) override {
    if (permutation_.size() > 0) {
      places_ = allocate<Numbers>("places", count_);
      for_each("invert", count_, Invert{permutation_, places_});
      Exec().fence();
      permutation_ = Numbers();
    }
    auto values = allocate<Table>("values", count_, columns);
    const std::int64_t most = std::min(3 * block_rows / columns + 1, count_);
    const auto room = allocate<Table>("block", most, columns);
    const auto place = [&](Rows rows) {
      const Table block(room.data(), rows.size(), columns);
      read(block, rows.begin);
      for_each("arrange", rows.size(), PlaceRow{block, places_.data() + rows.begin, values});
      Exec().fence();
    };
    for_each_block(Rows{0, count_}, place, most);
    return values;
  }

 private:
  std::int64_t count_;
  Numbers permutation_;
  OnHost<Numbers> on_host_;
  Numbers places_;  ///< the inverse of the permutation
};

class OneRank : public Ranks {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void together(const std::function<void()>& work) const override { work(); }

  void in_turn(const void* rows, std::int64_t count, std::size_t, const BlockUser& use,
               bool) const override {
    use({0, count}, static_cast<const std::byte*>(rows));
  }

  std::unique_ptr<Shuffle> sort(const Numbers& keys, Rows share,
                                const binnacle::SortOptions& window,
                                SortedKeys& sorted) const override {
    const Numbers rows = row_numbers(share);
    // What the sort promises to stay within. Lent memory can have huge pages.
    const auto room = allocate<Kokkos::View<char*>>("workspace", 17 * keys.size() + (4 << 20));
    binnacle::Workspace<Exec> workspace(Exec(), room.data(), room.size());
    binnacle::sort_by_key(workspace, keys, rows, window);
    Exec().fence();
    sorted = keys;
    return std::make_unique<LocalShuffle>(rows);
  }

  std::vector<double> sum_shared(const WeightedValue&, const SharedCell&,
                                 const SharedCell&) const override {
    return {0};
  }

  Outcome end(bool has_failed) const override {
    return has_failed ? Outcome::failed_here : Outcome::succeeded;
  }

 private:
  void gather_all(void*, std::size_t) const override {}
};

}  // namespace

std::unique_ptr<Ranks> one_rank() { return std::make_unique<OneRank>(); }

}  // namespace cli
