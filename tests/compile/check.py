"""Usage: check.py BUILD. What must and must not compile, with the flags of a configured build."""

import json
import shlex
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
COMMANDS = json.loads((Path(sys.argv.pop(1)) / "compile_commands.json").read_text())
COMMAND = next(entry["command"] for entry in COMMANDS if "example-mpi" in entry["command"])
COMPILER = [word for word in shlex.split(COMMAND.split(" -o ")[0]) if "sanitize" not in word]

# Entity defines these, after it has included Kokkos.
MACROS = """
#define Function KOKKOS_FUNCTION
#define Inline KOKKOS_INLINE_FUNCTION
#define Lambda KOKKOS_LAMBDA
"""

ARGUMENTS = """
#include <binnacle/binnacle.hpp>
#include <binnacle/kernels/kernels.hpp>
#include <binnacle/mpi/mpi.hpp>
using namespace binnacle;
struct Other { int member; };
extern Workspace<> on;
extern Kokkos::View<int*> ints;
extern Kokkos::View<const int*> constant;
extern Kokkos::View<double*> reals;
extern Kokkos::View<Other*> others;
extern Kokkos::View<int**> table;
extern Kokkos::View<double*[3]> points;
extern Bins<> bins;
extern Box<3> box;
extern Grid<3> grid;
extern mpi::Communicator comm;
extern mpi::Exchange<> exchange;
"""

WRONG_CALLS = {
    "sort": "on, constant",
    "sort_by_key": "on, ints, table",
    "sort_permutation": "on, others, ints",
    "merge_sort": "on, table, std::less<>{}",
    "merge_sort_by_key": "on, ints, constant, std::less<>{}",
    "segmented_sort_by_key": "on, reals, ints, ints",
    "digit_histogram": "on, ints, ints",
    "runs": "on, reals",
    "bin": "on, reals, 4, bins",
    "bin_ranks": "on, bins, reals",
    "interleave": "on, bins, constant",
    "permute": "on, reals, ints",
    "unpermute": "on, table, ints",
    "group_count": "on, ints, reals",
    "group_reduce": "on, ints, reals, reals, Other{}",
    "group_by": "on, reals, reals, Sum{}",
    "segmented_reduce": "on, reals, reals, reals, Sum{}",
    "bounding_box": "on, table",
    "curve_keys": "on, points, box, ints",
    "spatial_sort": "on, points, box, reals, ints",
    "deposit": "on, points, reals, grid, ints",
    "computed": "1.5, [](std::int64_t) { return 0; }",
    "field": "1, [](std::int64_t) { return 0; }",
    "morton_encode<int>": "1, 2",
    "morton_decode<4>": "1U",
    "hilbert_encode<int>": "1, 2, 3",
    "hilbert_decode<3>": "1",
    "kernels::deposit_matrix": "on, table, grid",
    "mpi::sort_by_key": "on, comm, ints, constant",
    "mpi::sort_permutation": "on, comm, ints, exchange",
    "mpi::spatial_sort": "on, comm, table, box, exchange",
    "mpi::bounding_box": "on, comm, table",
    "mpi::group_by": "on, comm, reals, reals, Sum{}",
}


def compile_text(text, *flags):
    return subprocess.run(
        [*COMPILER, *flags, "-x", "c++", "-"], input=text, capture_output=True, text=True
    )


class CompileTest(unittest.TestCase):
    def test_each_header_compiles_alone_and_beside_macros(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        kokkos = folder / "kokkos.hpp"
        kokkos.write_text("#include <Kokkos_Core.hpp>\n")
        subprocess.run([*COMPILER, kokkos], check=True)

        def errors_of(header):
            include = f"#include <{header.relative_to(INCLUDE)}>\n"
            # A header that includes Kokkos anyway gets it precompiled, which is most of the time.
            needs = compile_text(include, "-M").stdout
            first = ["-include", kokkos] if "Kokkos_Core.hpp" in needs else []
            if "KokkosSparse" in needs:
                include = "#include <KokkosSparse_CrsMatrix.hpp>\n" + MACROS + include
            else:
                include = MACROS + include
            return compile_text(include, "-fsyntax-only", *first).stderr

        headers = sorted(INCLUDE.rglob("*.hpp"))
        self.assertGreater(len(headers), 50)
        with ThreadPoolExecutor(cpu_count()) as pool:
            for header, errors in zip(headers, pool.map(errors_of, headers)):
                with self.subTest(header.name):
                    self.assertFalse(errors, errors)

    def test_a_wrong_type_fails_an_assertion_that_names_the_call(self):
        text = ARGUMENTS + "".join(
            f"void call_{i}() {{ binnacle::{name}({arguments}); }}\n"
            for i, (name, arguments) in enumerate(WRONG_CALLS.items())
        )
        lines = compile_text(text, "-fsyntax-only").stderr.splitlines()
        failures = "\n".join(line for line in lines if "static assertion failed" in line)
        for name in WRONG_CALLS:
            with self.subTest(name):
                call = name.split("<")[0]
                self.assertRegex(failures, rf"failed: binnacle::(\w+, )?{call}(, \w+)?: ")


if __name__ == "__main__":
    unittest.main()
