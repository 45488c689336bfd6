// Ranges of rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace binnacle::hdf5::detail {

/// [begin, end).
struct Rows {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

/// Is handed a range of rows and their bytes.
using BlockUser = std::function<void(Rows, const std::byte*)>;

std::int64_t total_size(const std::vector<Rows>& ranges);

/// Throws std::invalid_argument, naming `call`, unless `rows` rows from `first` lie within `count`.
void require_rows(const std::string& call, std::int64_t first, std::int64_t rows,
                  std::int64_t count);

/// Keeps count of the ranges of a new dataset that have been written, in any order.
class Coverage {
 public:
  /// Throws std::invalid_argument, naming `call`, if any of the rows has been written.
  void require_free(const std::string& call, Rows rows) const;
  void add(Rows rows) { ranges_.push_back(rows); }
  std::int64_t size() const { return total_size(ranges_); }

  /// Throws std::logic_error, naming `call` and `what`, unless `count` rows have been written.
  void require_whole(const std::string& call, const std::string& what, std::int64_t count) const;

 private:
  std::vector<Rows> ranges_;
};

/// How many rows are handled at once where data are streamed.
constexpr std::int64_t block_rows = std::int64_t{1} << 16;

/// Calls `work(rows)` for consecutive blocks of `all`.
template <class Work>
void for_each_block(Rows all, const Work& work, std::int64_t size = block_rows) {
  for (std::int64_t begin = all.begin; begin < all.end; begin += size) {
    work(Rows{begin, all.end - begin > size ? begin + size : all.end});
  }
}

}  // namespace binnacle::hdf5::detail
