// A library to preload into MPICH's ranks when they outnumber the cores.
//
// A waiting rank polls UCX without a pause, so each message would wait until the rank's time slice
// ends. Open MPI has a setting for this, and MPICH 4.0 has none that acts on UCX.
#include <dlfcn.h>
#include <sched.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
  static const auto poll =
      reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = poll(worker);
  if (events == 0) sched_yield();
  return events;
}
