#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iostream>

#include "harness.hpp"

namespace {

struct Settings {
  std::vector<std::string> filters{""};
  std::string tsv;
  int shrink = 0;
  bench::Method method;
  bool list = false;
};

std::vector<bench::Case> chosen_cases(const Settings& settings) {
  std::vector<bench::Case> all;
  bench::add_radix_cases(all);
  bench::add_sort_cases(all);
  bench::add_merge_cases(all);
  bench::add_bin_cases(all);
  bench::add_step_cases(all);
  bench::add_warm_cases(all);
  bench::add_regroup_cases(all);
  bench::add_uneven_cases(all);
  bench::add_adapted_cases(all);
  bench::add_group_cases(all);
  bench::add_deposit_cases(all);
  bench::add_neighbor_cases(all);
  bench::add_host_cases(all);
  std::vector<bench::Case> chosen;
  for (const std::string& prefix : settings.filters) {
    const std::size_t before = chosen.size();
    std::copy_if(all.begin(), all.end(), std::back_inserter(chosen),
                 [&](const bench::Case& c) { return c.name.rfind(prefix, 0) == 0; });
    if (chosen.size() == before) throw std::runtime_error("no case starts with '" + prefix + "'");
  }
  return chosen;
}

void run(const Settings& settings) {
  const std::vector<bench::Case> cases = chosen_cases(settings);
  if (settings.list) {
    for (const bench::Case& c : cases) std::cout << c.name << '\n';
    return;
  }
  std::ofstream tsv;
  if (!settings.tsv.empty()) {
    tsv.open(settings.tsv);
    tsv << "case\tn\tbinnacle_ms\tpeer\tpeer_ms\tratio\tinput" << std::endl;
  }
  bench::use_method(settings.method);
  std::printf("binnacle %s on %s, concurrency %d\n", BINNACLE_BENCH_VERSION, bench::Exec::name(),
              bench::Exec().concurrency());
  for (const bench::Case& c : cases) {
    if (!settings.tsv.empty() && !tsv) break;
    for (const bench::Row& row : c.run(std::max<bench::Size>(c.n >> settings.shrink, 1024))) {
      std::printf("%-20s n=%-11lld %10.4f ms  %10.4f ms  %6.2fx  %s%s%s\n", c.name.c_str(),
                  static_cast<long long>(row.n), row.binnacle_ms, row.peer.ms, row.ratio(),
                  row.input.c_str(), row.input.empty() ? "" : "; ", row.peer.peer.c_str());
      std::fflush(stdout);
      tsv << c.name << '\t' << row.n << '\t' << row.binnacle_ms << '\t' << row.peer.peer << '\t'
          << row.peer.ms << '\t' << row.ratio() << '\t' << row.input << std::endl;
    }
  }
  if (!settings.tsv.empty() && !tsv) throw std::runtime_error("cannot write " + settings.tsv);
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Settings settings;
  CLI::App app("Times binnacle beside its peers, and checks that their results agree.");
  app.add_option("--filter", settings.filters, "Run the cases that start with any of these");
  app.add_option("--tsv", settings.tsv, "Also write the table to this file");
  app.add_option("--shrink", settings.shrink, "Divide every n by 2 to this power")
      ->check(CLI::Range(0, 30));
  app.add_flag("--kernels", settings.method.kernels, "Also print the time of each kernel");
  app.add_flag("--once", settings.method.once,
               "Time one cold run of each side, to check the results");
  app.add_flag("--list", settings.list, "Print the names of the cases and stop");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  run(settings);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "binnacle-bench: " << error.what() << '\n';
  return 1;
}
