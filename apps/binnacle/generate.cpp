#include <filesystem>

#include "command.hpp"
#include "common/snapshot.hpp"

namespace cli {
namespace {

void require_space(const std::string& path, std::int64_t count) {
  namespace fs = std::filesystem;
  const std::uintmax_t needed = models::snapshot_row_bytes * static_cast<std::uintmax_t>(count);
  const std::uintmax_t available = fs::space(fs::absolute(path).parent_path()).available;
  if (needed <= available) return;
  throw hdf5::Error(path + " needs " + std::to_string(needed) + " bytes, and its disk has " +
                    std::to_string(available) + " free");
}

class Generate : public Command {
 public:
  explicit Generate(CLI::App& app)
      : Command(app, "generate", "Write a GADGET-style snapshot of a model",
                "  binnacle generate sphere.hdf5 --model plummer -n 1000000") {
    flags.add_option("--model", model_, "The distribution")
        ->required()
        ->check(CLI::IsMember({"plummer", "uniform", "clumps"}));
    flags.add_option("-n", count_, "The number of particles, up to 2^48")
        ->required()
        ->check(CLI::Range(std::int64_t{0}, std::int64_t{1} << 48).description(""));
    flags.add_option("--seed", seed_, "Equal seeds give equal files (default 1)");
  }

  void work(const Run& run) const override {
    using models::Model;
    const Model model = model_ == "plummer"   ? Model::plummer
                        : model_ == "uniform" ? Model::uniform
                                              : Model::clumps;
    run.report.begin("open");
    hdf5::SnapshotWriter writer(output_.path, count_, models::domain_of(model),
                                output_.options(run));
    require_space(output_.path, count_);
    models::fill_snapshot(writer, model, seed_, count_,
                          [&](const std::string& phase) { run.report.begin(phase); });
    writer.commit();
    run.report.note(std::to_string(count_) + " particles of the " + model_ + " model");
  }

 private:
  Output output_{flags};
  std::string model_;
  std::int64_t count_ = 0;
  std::uint64_t seed_ = 1;
};

}  // namespace

std::unique_ptr<Command> generate_command(CLI::App& app) { return std::make_unique<Generate>(app); }

}  // namespace cli
