#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "launch.hpp"

namespace cli {

/// Starts and ends Kokkos, for flags such as --kokkos-help.
void pass_to_kokkos(const std::vector<std::string>& flags);

/// Runs the command between the start and the end of Kokkos, and of MPI if the launch has peers.
/// Then it names the files and prints the report. `terminal` is as for Report. Returns the exit
/// status.
int run(const Command& command, const std::vector<std::string>& kokkos_flags, Launch launch,
        bool is_quiet, int terminal);

}  // namespace cli
