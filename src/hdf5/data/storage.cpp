#include "hdf5/data/storage.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "hdf5/base/system.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/data/sources.hpp"

namespace binnacle::hdf5::detail {
namespace {

namespace fs = std::filesystem;

double elements_in(const Shape& shape) {
  double elements = 1;
  for (const hsize_t extent : shape) elements *= static_cast<double>(extent);
  return elements;
}

/// The package that has the plugin for a filter, by the filter's registered number.
std::string debian_package_of(H5Z_filter_t filter) {
  constexpr std::pair<H5Z_filter_t, const char*> packages[] = {
      {307, "hdf5-filter-plugin"},
      {32000, "hdf5-plugin-lzf"},
      {32001, "hdf5-filter-plugin-blosc-serial"},
      {32004, "hdf5-filter-plugin"},
      {32008, "bitshuffle"},
      {32013, "hdf5-filter-plugin-zfp-serial"}};
  for (const auto& [number, package] : packages) {
    if (number == filter) return package;
  }
  return "";
}

/// Returns the bytes that are stored for `dataset`, and sets `chunking`.
double survey(const Node& dataset, Chunking& chunking, int depth) {
  constexpr int deepest = 8;
  if (depth > deepest) throw Error(dataset.path() + " is a cycle of virtual datasets");
  note_filters(dataset);
  chunking = Chunking::of(dataset);
  double stored = 0;

  const std::vector<Mapping> mappings = mappings_of(dataset);
  for (const Mapping& mapping : mappings) {
    // A pattern stands for as many sources as exist. The first one tells how they are stored.
    const auto file = source_file(dataset, mapping);
    if (!file && !mapping.is_pattern()) {
      throw Error(mapping.file + " is missing, and the virtual dataset " + dataset.path() +
                  " needs it");
    }
    if (!file) continue;
    const Node root = Node::open(*file);
    const std::string path = with_number(mapping.path, 0);
    const auto source = mapping.is_pattern() ? root.find(path) : root.at(path);
    if (!source) continue;
    Chunking behind;
    stored += survey(*source, behind, depth + 1);
    double chunks = behind.chunks_in(Block::whole(*source));
    if (mapping.is_pattern())
      chunks *= elements_in(mapping.bounds.count) / elements_in(source->shape());
    if (chunks > 0) chunking.sources.push_back({mapping.bounds, chunks});
  }

  const std::vector<std::string> externals = external_storage_of(dataset);
  for (const std::string& file : externals) {
    std::error_code missing;
    stored += static_cast<double>(fs::file_size(file, missing));
    if (missing) throw Error(dataset.path() + " is stored in " + file + ": " + missing.message());
  }
  if (!externals.empty() || !mappings.empty()) return stored;
  // A corrupt header may claim more than its file has.
  return static_cast<double>(
      std::min<std::uintmax_t>(H5Dget_storage_size(dataset), fs::file_size(dataset.home())));
}

}  // namespace

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters(static_cast<std::size_t>(check(H5Pget_nfilters(creation))));
  for (unsigned i = 0; i < filters.size(); ++i) {
    Filter& filter = filters[i];
    std::array<char, 80> name{};
    std::size_t count = 256;
    filter.parameters.resize(count);
    filter.id = check(H5Pget_filter2(creation, i, &filter.flags, &count, filter.parameters.data(),
                                     name.size() - 1, name.data(), nullptr));
    filter.parameters.resize(count);
    filter.name = name.data();
  }
  return filters;
}

void require_filters(const Node& dataset) {
  for (const Filter& filter : filters_of(Handle(H5Dget_create_plist(dataset)))) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    const std::string package = debian_package_of(filter.id);
    throw Error(dataset.path() + " needs HDF5 filter " + std::to_string(filter.id) +
                (filter.name.empty() ? "" : " (" + filter.name + ")") +
                ", which is not installed: set HDF5_PLUGIN_PATH to the folder of its plugin" +
                (package.empty() ? "" : ", or install Debian's " + package));
  }
}

bool is_virtual(hid_t creation) { return check(H5Pget_layout(creation)) == H5D_VIRTUAL; }

bool is_external(hid_t creation) { return check(H5Pget_external_count(creation)) > 0; }

Chunking verify_storage(const Node& dataset) {
  // Deflate cannot do better than 1032 to 1.
  constexpr double best_compression = 2000;
  Chunking chunking;
  const double stored = survey(dataset, chunking, 0);
  const double claimed =
      static_cast<double>(size_of(dataset.type())) * elements_in(dataset.shape());
  if (claimed > best_compression * stored) {
    require_memory(claimed, "the shape of " + dataset.path() + ", which is not backed by data,");
  }
  monitor().expect(Monitor::Work::anything, claimed);
  return chunking;
}

void note_filters(const Node& dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  if (check(H5Pget_nfilters(creation)) == 0) return;
  // A variable-length value is 16 bytes in a chunk, and may be fewer in memory.
  const std::size_t size =
      std::max<std::size_t>(size_of(dataset.type()), is_portable(dataset.type()) ? 1 : 16);
  monitor().expect(Monitor::Work::filters,
                   static_cast<double>(size) * elements_in(chunk_of(creation)));
}

}  // namespace binnacle::hdf5::detail
