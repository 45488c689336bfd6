#include <algorithm>
#include <set>

#include "hdf5/stream.hpp"
#include "hdf5/write/output.hpp"

namespace binnacle::hdf5::detail {

struct RowPieces::State {
  struct Piece {
    ArrayPtr array;
    std::int64_t frame = 0;
    std::size_t row_bytes = 0;
  };

  std::shared_ptr<Input> input;
  std::size_t set = 0;
  Output* output = nullptr;
  std::vector<Piece> pieces;
  RowAccess target;  ///< stays open from a dataset's first row to its last, for its chunk cache

  void add(const ArrayPtr& array) {
    const std::size_t bytes = detail::row_bytes(*array);
    if (bytes == 0 || array->rows() == 0 || !is_portable(array->type())) return;
    for (std::int64_t frame = 0; frame < array->frames(); ++frame) {
      pieces.push_back({array, frame, bytes});
    }
  }
};

RowPieces::RowPieces(const File& file, const Set& set, Writer* writer)
    : state_(std::make_unique<State>()) {
  state_->input = Input::of(file);
  state_->set = state_->input->index_of(set);
  if (writer != nullptr) state_->output = &Output::of(*writer);
  in_context("cannot read " + set.path, [&] {
    std::set<ObjectId> seen;
    for (const ArrayPtr& array : state_->input->layout().sets[state_->set].arrays) {
      if (seen.insert(array->id()).second) state_->add(array);
    }
    if (const ArrayPtr earlier = state_->input->stored_permutation(state_->set)) {
      state_->add(earlier);
    }
  });
}

RowPieces::~RowPieces() = default;

std::size_t RowPieces::size() const { return state_->pieces.size(); }

std::size_t RowPieces::row_bytes(std::size_t piece) const {
  return state_->pieces[piece].row_bytes;
}

std::size_t RowPieces::widest_row() const {
  std::size_t widest = 0;
  for (const State::Piece& piece : state_->pieces) widest = std::max(widest, piece.row_bytes);
  return widest;
}

void RowPieces::read(std::size_t piece, Rows rows, std::byte* to) const {
  const Array& array = *state_->pieces[piece].array;
  const std::int64_t frame = state_->pieces[piece].frame;
  in_context("cannot read " + array.path(), [&] { array.read(frame, rows, array.type(), to); });
  if (frame + 1 == array.frames()) array.release();
}

void RowPieces::write(std::size_t piece, Rows rows, const std::byte* from) {
  const Array& array = *state_->pieces[piece].array;
  const std::int64_t frame = state_->pieces[piece].frame;
  Output& output = *state_->output;
  RowAccess& target = state_->target;
  output.file().writing([&] {
    if (!target.is_open()) target = output.open_target(state_->set, array);
    target.write(frame, rows, array.type(), from);
    if (rows.end == array.rows() && frame + 1 == array.frames()) target.close();
  });
  output.note_written(static_cast<double>(row_bytes(piece)) * static_cast<double>(rows.size()));
}

void RowPieces::write_rest(Indices permutation, std::int64_t first_row) {
  Output& output = *state_->output;
  output.file().writing([&] { output.write_rest(state_->set, permutation, first_row); });
}

}  // namespace binnacle::hdf5::detail
