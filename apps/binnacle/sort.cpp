#include "command.hpp"

namespace cli {
namespace {

class Sort : public Command {
 public:
  explicit Sort(CLI::App& app)
      : Command(app, "sort", "Copy a file, with its rows in curve order",
                "  binnacle sort snap.hdf5 sorted.hdf5\n"
                "  binnacle sort run.h5md sorted.h5md --curve hilbert --frame 0") {
    const auto set_curve = [this](const std::string& name) {
      options_.curve = name == "hilbert" ? binnacle::Curve::hilbert : binnacle::Curve::morton;
    };
    flags.add_option_function<std::string>("--curve", set_curve, "The curve (default morton)")
        ->check(CLI::IsMember({"morton", "hilbert"}));
    add_level(flags, options_, "The index has 2^L cells per axis (default: 64 particles per cell)");
  }

  bool is_shared() const override { return true; }

  void work(const Run& run) const override {
    const hdf5::File file = input_.open(run);
    const hdf5::SetOptions options = reporting(options_, run);
    for (const hdf5::Set& set : file.sets()) hdf5::check_sort_set(file, set, options);

    const Kokkos::DefaultExecutionSpace exec;
    run.report.begin("copy");
    hdf5::Writer writer(file, output_.path, hdf5::Writer::Contents::everything,
                        output_.options(run));
    for (const hdf5::Set& set : file.sets()) {
      const hdf5::SortedSet sorted = hdf5::sort_set(exec, file, set, options);
      hdf5::write_set(writer, sorted);
      run.report.note(summary_of(set, sorted.index()));
      input_.report_box(run, file, set);
    }
    run.report.warn(writer.commit());
    for (const std::string& note : writer.notes()) run.report.note(note);
  }

 private:
  Input input_{flags};
  Output output_{flags};
  hdf5::SetOptions options_;
};

}  // namespace

std::unique_ptr<Command> sort_command(CLI::App& app) { return std::make_unique<Sort>(app); }

}  // namespace cli
