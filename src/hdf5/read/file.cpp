#include "binnacle/hdf5/file.hpp"

#include "hdf5/read/input.hpp"

namespace binnacle::hdf5 {

File::File(const std::string& path, const ReadOptions& options)
    : input_(detail::Input::open(path, options, std::make_shared<detail::Ranks>())) {}

const std::string& File::format() const { return input_->layout().format; }

const std::vector<Set>& File::sets() const { return input_->selected(); }

const std::vector<std::string>& File::warnings() const { return input_->layout().warnings; }

Domain File::domain(const Set& set) const {
  return input_->domain(input_->index_of(set, "File::domain"));
}

std::string File::why_periodic(const Set& set) const {
  return input_->why_periodic(input_->index_of(set, "File::why_periodic"));
}

std::optional<Domain> File::sorted_domain(const Set& set) const {
  const std::size_t index = input_->index_of(set, "File::sorted_domain");
  std::optional<Domain> domain;
  input_->ranks().together([&] {
    domain = detail::in_context("cannot read " + input_->path(),
                                [&] { return input_->sorted_domain(index); });
  });
  return domain;
}

Strays File::strays(const Set& set) const {
  return input_->strays(input_->index_of(set, "File::strays"));
}

void detail::read(const File& file, const Set& set, const Selector& what, std::int64_t first_row,
                  const Destination& destination) {
  Input& input = *Input::of(file);
  in_context("cannot read " + set.path,
             [&] { input.read(input.index_of(set, "read"), what, first_row, destination); });
}

}  // namespace binnacle::hdf5
