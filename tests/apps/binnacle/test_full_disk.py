"""The output goes to a small tmpfs that only the command sees, and whose listing follows it."""

import os
import shutil
import subprocess
from pathlib import Path

import harness
import numpy as np
import samples


class FullDisk(harness.Case):
    def test_at_any_moment(self):
        os.mkdir("disk")
        script = 'mount -t tmpfs -o size="$0" none disk && { "$@"; s=$?; ls -A disk; exit $s; }'

        def launch(size, *command):
            words = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(size)]
            return subprocess.run([*words, *command], capture_output=True, text=True, check=False)

        if not shutil.which("unshare") or launch(4096, "true").returncode != 0:
            self.skipTest("no tmpfs can be mounted here")
        cells = ("cells", "in.h5", "disk/out.h5", "--level", 4, "--image", "disk/out.png")
        sort = ("sort", "in.h5", "disk/out.h5")
        for storage, words in (({}, sort), ({"compression": "gzip"}, sort), ({}, cells)):
            with samples.gadget(counts=(3000, 200), **storage) as file:
                file["NotParticles"] = np.arange(9000)
            self.succeeds(*words)
            needed = sum(path.stat().st_size for path in Path("disk").iterdir())
            for path in Path("disk").iterdir():
                path.unlink()
            for size in np.linspace(4096, needed - 8192, 6, dtype=int):
                result = launch(size, *self.command(*words))
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertRegex(result.stderr, r"\Abinnacle: cannot (write|copy) .*No space.*\n\Z")


if __name__ == "__main__":
    harness.main()
