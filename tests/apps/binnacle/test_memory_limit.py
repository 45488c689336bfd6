"""Under ulimit -v, a run that fails says that memory ran out, and does not blame the file."""

import os
import resource

import h5py
import harness
import samples


def limited_to(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


class MemoryLimit(harness.Case):
    def test_a_chunk_that_does_not_fit(self):
        samples.gadget("small.h5").close()
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        for least in range(32, 512, 16):
            words = ("sort", "small.h5", "out.h5", "--force")
            if self.launch(*words, preexec_fn=limited_to(least), env=one_thread).returncode == 0:
                break
        else:
            self.skipTest("a sanitizer or a GPU's driver takes more address space than that")

        # 100 rows lie in a chunk of 128 MB, which HDF5 has to hold as a whole.
        with h5py.File("in.h5", "w") as file:
            storage = {"chunks": (1 << 22, 4), "maxshape": (None, 4), "compression": 1}
            file["xyz"] = samples.random.random((100, 3))
            file.create_dataset("heat", data=samples.random.random((100, 4)), **storage)
        for spare in (16, 48, 96):
            limit = limited_to(least + spare)
            self.fails(
                "memory ran out$", "sort", "in.h5", "sorted.h5", preexec_fn=limit, env=one_thread
            )


if __name__ == "__main__":
    harness.main()
