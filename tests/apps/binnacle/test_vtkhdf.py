"""The cells of a VTKHDF file name the same points after a copy, or the copy is refused."""

import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_array_equal

COUNT = 60
VERTICES = [[row] for row in range(0, 40, 2)] + [list(range(41, 55)), [59, 1]]
HALF = "--region=0,0.5,0,1,0,1"


def add_cells(group, cells):
    rows = [row for cell in cells for row in cell]
    group["Connectivity"] = np.array(rows, "i8")
    group["Offsets"] = np.cumsum([0] + [len(cell) for cell in cells])
    group["NumberOfCells"] = [len(cells)]
    group["NumberOfConnectivityIds"] = [len(rows)]


def add_points(group, kind):
    group.attrs.update(Type=np.bytes_(kind), Version=[2 if kind == "PolyData" else 1, 0])
    group["NumberOfPoints"] = [COUNT]
    group["Points"] = samples.random.random((COUNT, 3))
    group["PointData/row"] = np.arange(COUNT)
    group["PointData/Mass"] = samples.random.random(COUNT)


def poly_data(path="VTKHDF", lines=()):
    file = h5py.File("in.h5", "w")
    add_points(file.create_group(path), "PolyData")
    for kind, cells in (("Vertices", VERTICES), ("Lines", lines), ("Polygons", ()), ("Strips", ())):
        add_cells(file[path].create_group(kind), cells)
    return file


def unstructured(cells):
    file = h5py.File("in.h5", "w")
    add_points(file.create_group("VTKHDF"), "UnstructuredGrid")
    add_cells(file["VTKHDF"], cells)
    file["VTKHDF/Types"] = np.array([1 if len(cell) == 1 else 2 for cell in cells], "u1")
    return file


def cells_within_half(cells, path="VTKHDF"):
    """What is left of the cells of in.h5 in the region HALF."""
    with h5py.File("in.h5") as file:
        inside = file[path]["Points"][:, 0] < 0.5
    return list(filter(None, ([row for row in cell if inside[row]] for cell in cells)))


class Vtkhdf(harness.Case):
    def cells_of(self, name, kind, path="VTKHDF"):
        """Each cell as the rows that its points have in the input."""
        with h5py.File("in.h5") as old, h5py.File(name) as new:
            rows, cells = new[path]["PointData/row"][()], new[path][kind]
            assert_array_equal(new[path]["Points"], old[path]["Points"][()][rows])
            assert_array_equal(new[path]["NumberOfPoints"], [len(rows)])
            points, offsets = rows[cells["Connectivity"][()]].tolist(), cells["Offsets"][()]
            assert_array_equal(cells["NumberOfConnectivityIds"], [len(points)])
            assert_array_equal(cells["NumberOfCells"], [len(offsets) - 1])
            return [points[begin:end] for begin, end in zip(offsets, offsets[1:])]

    def copies(self, cells, kind, path="VTKHDF"):
        self.assertEqual(self.succeeds("sort", "in.h5", "sorted.h5", "--force").stderr, "")
        self.assertEqual(self.cells_of("sorted.h5", kind, path), cells)
        for source in ("in.h5", "sorted.h5"):
            self.assertEqual(self.succeeds("extract", source, "part.h5", HALF, "-f").stderr, "")
            self.assertEqual(self.cells_of("part.h5", kind, path), cells_within_half(cells, path))

    def test_poly_data_alone_and_as_a_block(self):
        for path in ("VTKHDF", "VTKHDF/block"):
            poly_data(path).close()
            self.copies(VERTICES, "Vertices", path)
        self.assertEqual(self.info("in.h5")["/VTKHDF/block"]["mass"], "PointData/Mass")

    def test_a_grid_with_as_many_cells_as_points(self):
        cells = [[row] for row in reversed(range(COUNT))]
        unstructured(cells).close()
        self.copies(cells, ".")
        types = self.open("part.h5")["VTKHDF/Types"]
        assert_array_equal(types, [1] * len(cells_within_half(cells)))

    def test_lines_and_data_per_cell_are_sorted_but_not_cut(self):
        words = ("extract", "in.h5", "part.h5", HALF)
        lines = [[0, 7], [3, 2, 59]]
        poly_data(lines=lines).close()
        self.succeeds("sort", "in.h5", "sorted.h5")
        self.assertEqual(self.cells_of("sorted.h5", "Lines"), lines)
        self.fails("Lines has cells that join its points", *words)
        with unstructured(lines) as file:
            file["VTKHDF/Types"][...] = [3, 4]
        self.fails("VTKHDF has cells that join its points", *words)
        with unstructured([[row] for row in range(COUNT)]) as file:
            file["VTKHDF/CellData/heat"] = np.arange(COUNT)
        self.fails("CellData has a row per cell", *words)
        self.succeeds("sort", "in.h5", "again.h5")
        assert_array_equal(self.open("again.h5")["VTKHDF/CellData/heat"], range(COUNT))

    def test_partitions_and_time_steps(self):
        with poly_data() as file:
            del file["VTKHDF/NumberOfPoints"]
            file["VTKHDF/NumberOfPoints"] = [COUNT - 10, 10]
        self.fails("several partitions", "sort", "in.h5", "out.h5")
        self.fails("several partitions", "extract", "in.h5", "out.h5", HALF)
        self.succeeds("cells", "in.h5", "cells.h5", "--level", 1)
        with h5py.File("in.h5", "a") as file:
            file.create_group("VTKHDF/Steps").attrs["NSteps"] = 2
        self.fails("several time steps", "cells", "in.h5", "out.h5", "--level", 1)


if __name__ == "__main__":
    harness.main()
