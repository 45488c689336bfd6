// What Phantom adds to plain columns: masses by type, and counts in its header.
#include <cmath>

#include "hdf5/formats/plain.hpp"

namespace binnacle::hdf5::detail {

void add_phantom(const Node& root, SetLayout& set, std::vector<Counter>& counters) {
  const auto stored = root.find("header/massoftype");
  if (!stored) return;
  const std::vector<double> masses = stored->contents();
  const std::string& path = set.info.path;
  if (path == "/sinks") counters.push_back(count_of(path, "/header/nptmass", ""));
  if (path != "/particles" || masses.empty()) return;
  const Quantity* types = set.field("itype");
  counters.push_back(count_of(path, "/header/nparttot", ""));
  for (std::size_t k = 0; k < (types != nullptr ? masses.size() : 1); ++k) {
    counters.push_back(count_of(path, "/header/npartoftype", "", k));
    if (types != nullptr) counters.back().kind_field = "itype";
  }
  Quantity& mass = set.role(Role::mass);
  if (mass.exists() || (types != nullptr && types->field.components != 1)) return;
  mass = mapped(types != nullptr ? *types : constant_quantity("", 1), [masses](double type) {
    // Phantom negates the type of a particle that is inactive in this step.
    const double place = std::abs(type) - 1;
    if (!(place >= 0 && place < static_cast<double>(masses.size()))) {
      throw Error("/particles/itype holds a type that /header/massoftype has no mass for");
    }
    return masses[static_cast<std::size_t>(place)];
  });
  mass.field = {"/header/massoftype", "f64", 1};
}

}  // namespace binnacle::hdf5::detail
