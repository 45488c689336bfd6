#include "binnacle/hdf5/file.hpp"

#include "hdf5/data/sources.hpp"
#include "hdf5/read/input.hpp"
#include "hdf5/stream.hpp"

namespace binnacle::hdf5 {

File::File(const std::string& path, const ReadOptions& options)
    : input_(detail::in_context("cannot read " + path, [&] {
        return std::make_shared<detail::Input>(path, detail::Request{options, {}});
      })) {}

const std::string& File::format() const { return input_->layout().format; }

const std::vector<Set>& File::sets() const { return input_->selected(); }

const std::vector<std::string>& File::warnings() const { return input_->layout().warnings; }

Domain File::domain(const Set& set) const {
  return detail::domain(*this, set, [&](const Set& other) {
    detail::Extent extent;
    std::vector<double> points;
    const auto measure = [&](detail::Rows rows) {
      points.resize(static_cast<std::size_t>(rows.size() * other.dimension));
      extent.join(detail::read_positions(*this, other, rows.begin,
                                         {points.data(), rows.size(), other.dimension}));
    };
    detail::for_each_block({0, other.count}, measure, 16 * detail::block_rows);
    return extent;
  });
}

void detail::start_hdf5_without_shutdown() {
  H5dont_atexit();
  check(H5open());
}

void detail::require_not_a_source(const std::string& output, bool replace, const File& input) {
  require_not_a_source(output, replace, Input::of(input)->layout().files);
}

Domain detail::domain(const File& file, const Set& set,
                      const std::function<Extent(const Set&)>& measure) {
  Input& input = *Input::of(file);
  return input.domain(input.index_of(set, "File::domain"), measure);
}

detail::Extent detail::read_positions(const File& file, const Set& set, std::int64_t first_row,
                                      Table<double> to) {
  const Input& input = *Input::of(file);
  return in_context("cannot read " + set.path, [&] {
    return input.read_positions(input.index_of(set), {first_row, first_row + to.rows}, to.data);
  });
}

void detail::read(const File& file, const Set& set, const Selector& what, std::int64_t first_row,
                  const Destination& destination) {
  const Input& input = *Input::of(file);
  in_context("cannot read " + set.path,
             [&] { input.read(input.index_of(set, "read"), what, first_row, destination); });
}

}  // namespace binnacle::hdf5
