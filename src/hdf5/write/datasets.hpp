// New datasets that are stored like old ones, and the moving of rows into them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/data/array.hpp"

namespace binnacle::hdf5::detail {

/// An empty dataset of this shape with the model's type, chunks, fill value and lossless filters.
/// Its data are always within the new file.
Handle create_like(const Node& model, const Shape& shape, hid_t group, const std::string& name,
                   hid_t link_creation, std::vector<std::string>& warnings);

/// Rows of a set: `spans` are read, one after another, and `picks` counts within what was read.
struct Selection {
  std::vector<Rows> spans;
  Indices picks;  ///< without data, every row in order

  std::int64_t rows_read() const { return total_size(spans); }
  std::int64_t size() const { return picks.data != nullptr ? picks.rows : rows_read(); }
};

struct MoveHooks {
  std::function<void(Values&)> mend;        ///< is given each frame once it has been read
  std::function<void(double bytes)> wrote;  ///< is told of each write
};

/// Writes the selected rows of every frame of `from`, unconverted, from `first_row` of `to` on.
/// A frame is held in `room`.
void move_rows(const Array& from, const Selection& selection, const RowAccess& to,
               std::int64_t first_row, Room& room, const MoveHooks& hooks = {});

}  // namespace binnacle::hdf5::detail
