#include "runtime.hpp"

#include <Kokkos_Core.hpp>

namespace cli {

void with_kokkos(std::vector<std::string> flags,
                 const std::function<void(const std::string&)>& work) {
  // Kokkos's advice on thread binding is for those who tune it.
  if (flags.empty()) flags.emplace_back("--kokkos-disable-warnings");
  flags.insert(flags.begin(), "binnacle");
  std::vector<char*> words(flags.size() + 1);
  for (std::size_t i = 0; i < flags.size(); ++i) words[i] = flags[i].data();
  int count = static_cast<int>(flags.size());
  const Kokkos::ScopeGuard kokkos(count, words.data());

  using Exec = Kokkos::DefaultExecutionSpace;
  const int threads = Exec().concurrency();
  work(Exec::name() + (threads > 1 ? ", " + std::to_string(threads) + " threads" : ""));
}

}  // namespace cli
