#pragma once

#include <string>
#include <vector>

#include "commands.hpp"

namespace cli {

/// Starts and ends Kokkos, for flags such as --kokkos-help.
void pass_to_kokkos(const std::vector<std::string>& flags);

/// Runs the command between the start and the end of Kokkos, and of MPI if `with_peers`. Returns
/// the exit status.
int run(const Arguments& arguments, const std::vector<std::string>& kokkos_flags, bool with_peers,
        int terminal);

}  // namespace cli
