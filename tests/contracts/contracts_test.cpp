// The contracts that all calls share. What each call computes is tested beside its header.
#include "contracts/calls.hpp"
#include "support/tool_log.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

/// Past the size that one team sorts.
constexpr Size many = 33'001;

template <class Check>
void for_each_call(const Check& check) {
  for (const PublicCall& call : all_calls()) {
    CAPTURE(call.name, call.variant);
    check(call);
  }
}

Snapshot result_of(const PublicCall& call, Size n) {
  Data data(n);
  call.run(nullptr, Exec(), data);
  return data.snapshot();
}

bool holds(const Data& data, const Snapshot& expected) { return data.snapshot() == expected; }

/// The least workspace that the call asks for, with which it has not written anything.
std::size_t bytes_needed(const PublicCall& call, Data& data, std::size_t limit = 0) {
  Workspace limited(Exec(), limit);
  try {
    call(limited, data);
  } catch (const binnacle::WorkspaceTooSmall& error) {
    REQUIRE(starts_with(error.what(), "binnacle::" + call.name + ": "));
    return error.bytes_needed();
  }
  return 0;
}

struct Nothing {
  KOKKOS_FUNCTION void operator()(int /*i*/) const {}
};

struct CountDifferences {
  const std::uint32_t* a;
  const std::uint32_t* b;
  int* count;
  KOKKOS_FUNCTION void operator()(Size i) const {
    if (a[i] != b[i]) Kokkos::atomic_add(count, 1);
  }
};

}  // namespace

TEST_CASE("every call has one region and labels its kernels and allocations") {
  for_each_call([](const PublicCall& call) {
    Data data(many);
    const ToolLog log;
    call.run(nullptr, Exec(), data);
    const std::string region = "binnacle::" + call.name;
    REQUIRE(log.regions() == std::vector{region});
    REQUIRE(log.open_regions() == 0);
    REQUIRE(log.kernels().empty() == (call.name == "num_kept"));
    for (const auto& kernel : log.kernels()) {
      CAPTURE(kernel.label);
      REQUIRE(
          (starts_with(kernel.label, region + "::") && kernel.label.size() > region.size() + 2));
    }
    // Kokkos allocates scratch of its own for an instance's first team kernel.
    for (const std::string& label : log.allocations()) {
      CAPTURE(label);
      REQUIRE((starts_with(label, "binnacle::") || starts_with(label, "Kokkos::")));
    }
  });
}

TEST_CASE("a warm call allocates nothing but what it returns") {
  for_each_call([](const PublicCall& call) {
    Data data(many);
    Workspace workspace;
    call(workspace, data);
    const std::size_t bytes = workspace.bytes();
    const ToolLog log;
    for (const Size n : {many, many / 2, Size{Data::few}, Size{1}, Size{0}}) {
      data.n = n;
      call(workspace, data);
    }
    REQUIRE(workspace.bytes() == bytes);
    if (call.name != "runs" && call.name != "group_by") REQUIRE(log.allocations().empty());
    const auto deliberate = poisoned<char>(1);
    REQUIRE(log.allocations().back() == "test");
  });
}

TEST_CASE("a count that grows by a thousandth at each step allocates only a few times") {
  for_each_call([](const PublicCall& call) {
    if (call.name == "runs" || call.name == "group_by") return;  // which allocate their results
    // The shuffle is a permutation only at some sizes.
    Data data(5000);
    upload(data.shuffle.data(), iota(5000).data(), 5000 * sizeof(int));
    data.bins = {};
    Workspace workspace;
    const ToolLog log;
    for (data.n = 4500; data.n < 5000; data.n += 5) call(workspace, data);
    const auto& labels = log.allocations();
    const int most = call.name == "neighbor_list" ? 7 : 5;  // whose list has two arrays that grow
    REQUIRE(std::count_if(labels.begin(), labels.end(), [](const std::string& label) {
              return starts_with(label, "binnacle::");
            }) <= most);
  });
}

TEST_CASE("Bins that have reserved their room allocate nothing and keep their content") {
  Data data(1000);
  const Snapshot before = data.snapshot();
  data.bins.reserve(Exec(), 5000, 9000);
  REQUIRE(holds(data, before));
  const Data larger(5000);
  Workspace workspace;
  workspace.reserve(1 << 22);
  const ToolLog log;
  binnacle::bin(workspace, larger.ids, 9000, data.bins);
  REQUIRE(log.allocations().empty());
  REQUIRE_THROWS_WITH(data.bins.reserve(Exec(), Size{1} << 31, 1), mentions("cannot hold"));
}

TEST_CASE("a warm call stays on its instance and fences only to return something") {
  if (!tools_see_instances) return skip("this Kokkos tells its tools of no fences or instances");
  const std::vector<Exec> instances = two_instances();
  std::uint32_t ids[2] = {};
  for (int i = 0; i < 2; ++i) {
    const ToolLog log;
    Kokkos::parallel_for("deliberate", Kokkos::RangePolicy<Exec>(instances[i], 0, 1), Nothing{});
    binnacle::detail::fence(instances[i], "deliberate");
    REQUIRE(log.fences().size() == 1);
    REQUIRE(log.fences()[0].label == "deliberate");
    REQUIRE(log.fences()[0].instance == log.kernels().at(0).instance);
    ids[i] = log.fences()[0].instance;
  }
  if (on_gpu) REQUIRE(ids[0] != ids[1]);

  for_each_call([&](const PublicCall& call) {
    Data data(many);
    Workspace workspace(instances[1]);
    call(workspace, data);
    for (const Size n : {many, many / 2, Size{Data::few}}) {
      data.n = n;
      data.returned = nullptr;
      const ToolLog log;
      call(workspace, data);
      for (const auto& kernel : log.kernels()) REQUIRE(kernel.instance == ids[1]);
      for (const auto& fence : log.fences()) {
        CAPTURE(fence.label);
        REQUIRE(call.returns);
        REQUIRE(fence.instance == ids[1]);
      }
      REQUIRE(log.fences().empty() == !call.returns);
    }
  });
}

TEST_CASE("a failed allocation at any point leaves the data as it was") {
  int failures = 0;
  for_each_call([&](const PublicCall& call) {
    Data data(many);
    const Snapshot before = data.snapshot();
    Workspace workspace;
    for (int failing = 0;; ++failing, ++failures) {
      CAPTURE(failing);
      workspace.release();
      try {
        const ToolLog log(failing);
        call(workspace, data);
        break;
      } catch (const std::runtime_error& error) {
        REQUIRE_THAT(error.what(), mentions("out of memory"));
      }
      REQUIRE(holds(data, before));
    }
    REQUIRE(holds(data, result_of(call, many)));
  });
  REQUIRE(failures > 40);
}

TEST_CASE("a dirty borrowed workspace of the stated size gives the same result") {
  for_each_call([](const PublicCall& call) {
    Data data(many);
    const Snapshot before = data.snapshot();
    const std::size_t needed = bytes_needed(call, data);
    if (needed > 0) {
      REQUIRE(bytes_needed(call, data, needed - 1) == needed);
      REQUIRE(holds(data, before));
      const auto memory = poisoned<char>(needed + 4);
      Workspace borrowed(Exec(), memory.data() + 3, needed);
      call(borrowed, data);
      Kokkos::fence();
      REQUIRE((to_host(memory)[2] == 0x5a && to_host(memory).back() == 0x5a));
    }
    REQUIRE(holds(data, result_of(call, many)));
  });
}

TEST_CASE("calls keep the memory contract at any size") {
  for_each_call([](const PublicCall& call) {
    if (!call.bytes) return;
    Data data(many);
    Workspace workspace;
    call(workspace, data);
    REQUIRE(static_cast<double>(workspace.bytes()) <= (*call.bytes + 0.5) * many + (4 << 20));
    if (call.variant == "from-to") return;  // which needs no memory
    // The calls stop at the limit, so the Views need no memory behind them.
    data.relocate(Size{1} << 40);
    std::size_t smaller = 0;
    for (data.n = 2 * Data::segment; data.n < Size{1} << 31; data.n += data.n / 7 + 1) {
      CAPTURE(data.n);
      const std::size_t needed = bytes_needed(call, data);
      REQUIRE(static_cast<double>(needed) <=
              (*call.bytes + 0.5) * static_cast<double>(data.n) + (4 << 20));
      REQUIRE(needed >= std::max<std::size_t>(1, std::exchange(smaller, needed)));
    }
  });
}

TEST_CASE("a wrong extent or option names the call and its value before any write") {
  for_each_call([](const PublicCall& call) {
    if (!call.checks_sizes) return;
    Data data(1000);
    const Snapshot before = data.snapshot();
    data.short_argument = true;
    std::string message;
    try {
      call.run(nullptr, Exec(), data);
    } catch (const std::invalid_argument& error) {
      message = error.what();
    }
    REQUIRE(starts_with(message, "binnacle::" + call.name + ": "));
    REQUIRE(message.find_first_of("0123456789") != std::string::npos);
    REQUIRE(holds(data, before));
  });
}

TEST_CASE("an array that is written and overlaps another argument is refused before any write") {
  for_each_call([](const PublicCall& call) {
    // These write no View that the caller gives, or have only one.
    for (const char* name : {"sort", "merge_sort", "runs", "num_kept", "group_by", "bounding_box",
                             "cell_list", "neighbor_list"}) {
      if (call.name == name) return;
    }
    Data data(1000);
    data.relocate(8);
    if (call.variant == "Bins") {
      binnacle::bin(Exec(), Data(1000).ids, Data::groups, data.bins);
      data.ids = data.bins.permutation;
    }
    const Snapshot before = data.snapshot();
    REQUIRE_THROWS_AS(call.run(nullptr, Exec(), data), std::invalid_argument);
    REQUIRE_THROWS_WITH(call.run(nullptr, Exec(), data), mentions(" memory"));
    REQUIRE(holds(data, before));
  });
}

TEST_CASE("an index type too small for n is an error") {
  for_each_call([](const PublicCall& call) {
    for (const char* name : {"sort_permutation", "bin", "digit_histogram", "group_count",
                             "spatial_sort", "regroup", "cell_list", "neighbor_list"}) {
      if (call.name != name) continue;
      Data data(1);
      data.n = (Size{1} << 31) + 1;
      REQUIRE_THROWS_WITH(call.run(nullptr, Exec(), data),
                          mentions("32-bit type, which cannot hold 21474836"));
    }
  });
}

TEST_CASE("calls on no particle and on one leave the others alone") {
  for_each_call([](const PublicCall& call) {
    if (call.name == "bin_ranks" || call.name == "interleave") return;  // their size is the bins'
    for (const Size n : {0, 1}) {
      Data data(1000);
      const auto rest = [&] {
        const auto from = [&](const auto& array) {
          return Kokkos::subview(array, std::pair(n, Size{1000}));
        };
        Kokkos::fence();
        return bytes_of(from(data.keys), from(data.values), from(data.indices), from(data.mass));
      };
      const Snapshot before = rest();
      data.n = n;
      call.run(nullptr, Exec(), data);
      REQUIRE((rest() == before));
    }
  });
}

TEST_CASE("every call gives the same bits again and again on two instances at once") {
  const std::vector<Exec> instances = two_instances();
  // A SYCL device may be a CPU, on which a launch takes far longer.
  const int repeats = NativeWarp::lanes > 1 ? 1000 : 2;
  for_each_call([&](const PublicCall& call) {
    Data expected(many);
    const auto input = to_device(to_host(expected.memory));
    call.run(nullptr, Exec(), expected);
    const Snapshot result = expected.snapshot();
    const auto differences = to_device(std::vector{0});
    Data data[] = {Data(many), Data(many)};
    Workspace workspaces[] = {Workspace(instances[0]), Workspace(instances[1])};
    for (int turn = 0; turn < 2 * repeats; ++turn) {
      const Exec& instance = instances[turn % 2];
      Data& own = data[turn % 2];
      const auto compare = [&](const auto& a, const auto& b) {
        const auto words = [](const auto& view) {
          return reinterpret_cast<const std::uint32_t*>(view.data());
        };
        Kokkos::parallel_for(
            Kokkos::RangePolicy<Exec>(instance, 0, a.size() * sizeof(*a.data()) / 4),
            CountDifferences{words(a), words(b), differences.data()});
      };
      Kokkos::deep_copy(instance, own.memory, input);
      call(workspaces[turn % 2], own);
      compare(own.memory, expected.memory);
      compare(own.bins.permutation, expected.bins.permutation);
      if (call.returns) {
        Kokkos::fence();
        REQUIRE((own.returned() == expected.returned()));
      }
    }
    REQUIRE((holds(data[0], result) && holds(data[1], result)));
    REQUIRE_HOLDS(differences, std::vector{0});
  });
}
