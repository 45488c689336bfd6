#include "hdf5/base/rows.hpp"

#include <algorithm>
#include <stdexcept>

namespace binnacle::hdf5::detail {

std::int64_t total_size(const std::vector<Rows>& ranges) {
  std::int64_t total = 0;
  for (const Rows& rows : ranges) total += rows.size();
  return total;
}

void require_rows(const std::string& call, std::int64_t first, std::int64_t rows,
                  std::int64_t count) {
  if (first >= 0 && rows <= count - first) return;
  throw std::invalid_argument("binnacle::hdf5::" + call + ": " + std::to_string(rows) +
                              " rows from row " + std::to_string(first) + " do not lie within " +
                              std::to_string(count));
}

void Coverage::require_free(const std::string& call, Rows rows) const {
  for (const Rows& written : ranges_) {
    const std::int64_t first = std::max(rows.begin, written.begin);
    if (first >= std::min(rows.end, written.end)) continue;
    throw std::invalid_argument("binnacle::hdf5::" + call + ": row " + std::to_string(first) +
                                " has been written already");
  }
}

void Coverage::require_whole(const std::string& call, const std::string& what,
                             std::int64_t count) const {
  if (size() == count) return;
  throw std::logic_error("binnacle::hdf5::" + call + ": " + what + " has " +
                         std::to_string(size()) + " of its " + std::to_string(count) + " rows");
}

}  // namespace binnacle::hdf5::detail
