// New datasets that are stored like old ones, and the moving of rows into them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/data/array.hpp"

namespace binnacle::hdf5::detail {

/// An empty dataset of this type and shape with the model's chunks, fill value and lossless
/// filters. Its data are always within the new file.
Handle create_like(const Node& model, hid_t type, const Shape& shape, hid_t group,
                   const std::string& name, hid_t link_creation,
                   std::vector<std::string>& warnings);

/// Rows of a set: `spans` are read, one after another, and `picks` counts within what was read.
struct Selection {
  std::vector<Rows> spans;
  Indices picks;         ///< without data, every row in order
  bool ascends = false;  ///< whether the picks do, which they must if there are several spans

  std::int64_t rows_read() const { return total_size(spans); }
  std::int64_t size() const { return picks.data != nullptr ? picks.rows : rows_read(); }
};

/// Calls `use(part, first)` for consecutive parts of a selection, where `first` counts the picks
/// before the part. If the picks ascend, a part reads at most `most_rows` rows, and skips what it
/// can of the rows that are not picked. Otherwise there is one part.
void for_each_part(const Selection& selection, std::int64_t most_rows,
                   const std::function<void(const Selection&, std::int64_t)>& use);

struct MoveHooks {
  std::function<void(Values&)> mend;        ///< is given the values once they have been read
  std::function<void(double bytes)> wrote;  ///< is told of each write
};

/// Writes the selected rows of every frame of `from`, unconverted, from `first_row` of `to` on.
/// `type` is that of `from`, or some of its members. `room` holds a frame, or only a part of one if
/// the picks ascend.
void move_rows(const Array& from, hid_t type, const Selection& selection, const RowAccess& to,
               std::int64_t first_row, Room& room, const MoveHooks& hooks = {});

}  // namespace binnacle::hdf5::detail
