#include "binnacle/hdf5/writer.hpp"
#include "hdf5/read/entries.hpp"
#include "hdf5/write/cut.hpp"
#include "hdf5/write/writer.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

/// A request for the frames by which the sets were sorted.
Request indexed_request(const Node& root, const ReadOptions& options) {
  Request request{options, {}};
  for (const auto& [path, entry] : stored_entries(root)) {
    const double frame = root.at(entry).number("frame", -1);
    if (frame >= 0 && frame < 0x1p63) request.frames[path] = static_cast<std::int64_t>(frame);
  }
  return request;
}

/// Says what was assumed about a set that has no index, all of whose positions have been read.
void report_box(Input& input, const Set& set, Extraction& result) {
  const std::size_t index = input.index_of(set);
  if (const std::string why = input.why_periodic(index); !why.empty()) {
    result.notes.push_back(set.path + " is " + why);
  }
  const auto warn = [&](std::int64_t count, const std::string& what) {
    if (count > 0) result.warnings.push_back(set.path + " has " + std::to_string(count) + what);
  };
  const Strays strays = input.strays(index);
  warn(strays.invalid, " particles at non-finite positions, and they are left out");
  if (input.domain(index).periodic != std::array<bool, 3>{}) {
    warn(strays.outside, " particles outside ReadOptions::box, which periodic axes fold into it");
  }
}

Extraction run_extract(const std::string& from, const std::string& to,
                       const ExtractOptions& options, const ReadOptions& read,
                       const WriteOptions& write) {
  const Node root = Node::open(from);
  const auto input =
      std::make_shared<Input>(from, indexed_request(root, read), std::make_shared<Ranks>());
  Output output(input, to, Output::Kind::cut, write);
  if (!options.fields.empty()) output.keep_only(options.fields);

  Extraction result;
  result.warnings = input->layout().warnings;
  const auto entries = stored_entries(root);
  std::map<std::size_t, Cut> cuts;
  std::map<std::size_t, std::int64_t> counts;
  for (const Set& set : input->selected()) {
    const std::size_t index = input->index_of(set);
    const auto entry = entries.find(set.path);
    cuts[index] = cut_set(
        *input, set, entry == entries.end() ? std::nullopt : root.find(entry->second), options);
    counts[index] = static_cast<std::int64_t>(cuts[index].picks.size());
    if (!cuts[index].grid) report_box(*input, set, result);
  }

  output.file().writing([&] {
    output.begin(counts);
    for (const auto& [index, cut] : cuts) {
      if (!cut.picks.empty()) output.write_rows(index, cut.selection(), 0);
      if (cut.grid) {
        write_index(input->ranks(), &output, index, *cut.grid, table_of(cut.cells.keys),
                    table_of(cut.cells.offsets), /*with_offsets=*/true);
      }
      result.rows_read += total_size(cut.spans);
      result.rows_written += counts[index];
    }
    for (const std::string& warning : output.commit()) result.warnings.push_back(warning);
  });
  for (const std::string& note : output.notes()) result.notes.push_back(note);
  return result;
}

}  // namespace

Extraction extract_part(const std::string& input, const std::string& output,
                        const ExtractOptions& options, const ReadOptions& read,
                        const WriteOptions& write) {
  if (options.region.empty() == options.sphere.empty()) {
    throw Error("give either ExtractOptions::region or ExtractOptions::sphere");
  }
  return in_context("cannot read " + input,
                    [&] { return run_extract(input, output, options, read, write); });
}

}  // namespace detail

Extraction extract(const std::string& input, const std::string& output,
                   const std::vector<double>& region, const ReadOptions& read,
                   const WriteOptions& write) {
  ExtractOptions options;
  options.region = region;
  return detail::extract_part(input, output, options, read, write);
}

}  // namespace binnacle::hdf5
