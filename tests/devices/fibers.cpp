#include "devices/fibers.hpp"

#include <ucontext.h>

#include <deque>
#include <vector>

namespace test {
namespace {

struct Fiber {
  ucontext_t context{};
  std::vector<char> stack = std::vector<char>(128 << 10);
  bool is_done = false;
};

ucontext_t scheduler{};
std::deque<Fiber> fibers;
int running = 0;
const std::function<void(int)>* body = nullptr;

void run_member() {
  (*body)(running);
  fibers[running].is_done = true;
}

void prepare(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
  fiber.context.uc_link = &scheduler;
  fiber.is_done = false;
  makecontext(&fiber.context, run_member, 0);
}

void resume(int rank) {
  running = rank;
  swapcontext(&scheduler, &fibers[rank].context);
}

}  // namespace

void FiberTeam::team_barrier() { swapcontext(&fibers[running].context, &scheduler); }

void run_fibers(int threads, bool backwards, const std::function<void(int)>& member) {
  if (fibers.size() < static_cast<std::size_t>(threads)) fibers.resize(threads);
  body = &member;
  for (int rank = 0; rank < threads; ++rank) prepare(fibers[rank]);
  for (int left = threads; left > 0;) {
    for (int turn = 0; turn < threads; ++turn) {
      const int rank = backwards ? threads - 1 - turn : turn;
      if (fibers[rank].is_done) continue;
      resume(rank);
      left -= fibers[rank].is_done ? 1 : 0;
    }
  }
}

}  // namespace test
