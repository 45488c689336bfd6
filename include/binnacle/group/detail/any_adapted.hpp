// Adapted fields without their types, and the batches in which their words move.
#pragma once

#include <vector>

#include "binnacle/group/detail/adapted_on_host.hpp"

namespace binnacle::detail {

struct AnyAdapted {
  Count rows;
  int words;
  int word_bytes;
  /// Its number in the list.
  int field;
  /// Null unless the list runs on a CPU.
  void (*move_on_host)(const void* object, const HostMove& move);
  const void* object;
};

/// Words of the adapted fields that move together: a range for each field, which may be empty.
struct AdaptedBatch {
  std::vector<WordRange> ranges;
  int bytes = 0;
};

/// All their words, in batches of at most `bytes` bytes per row, or of one word. Three words of a
/// field stay together if they can, because a CPU then finds their row only once.
inline std::vector<AdaptedBatch> batches(const std::vector<AnyAdapted>& fields, int bytes) {
  std::vector<AdaptedBatch> result;
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const int word_bytes = fields[f].word_bytes;
    for (int word = 0, step = 0; word < fields[f].words; word += step) {
      step = word + 3 <= fields[f].words && 3 * word_bytes <= bytes ? 3 : 1;
      if (result.empty() || result.back().bytes + step * word_bytes > bytes)
        result.push_back({std::vector<WordRange>(fields.size())});
      WordRange& range = result.back().ranges[f];
      if (range.count == 0) range.first = word;
      range.count += step;
      result.back().bytes += step * word_bytes;
    }
  }
  return result;
}

}  // namespace binnacle::detail
