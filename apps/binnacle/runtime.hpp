#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cli {

/// Starts Kokkos with these flags, and runs `work`, which is told the name of the back end.
void with_kokkos(std::vector<std::string> flags,
                 const std::function<void(const std::string&)>& work);

}  // namespace cli
