#!/usr/bin/env python3
"""Checks what `binnacle sort` and `binnacle cells` wrote against their input, with numpy and h5py.

    check.py INPUT SORTED CELLS

Either output may be given as "-". Both must have been made with no overriding flags.
"""

import contextlib
import re
import sys

import h5py
import numpy as np
import reference
from numpy.testing import assert_array_equal

STALE = re.compile(r"^/(Cells|HashTable)$|/particlePatches$|/_i_[^/]*$")
COUNTS = re.compile(
    r"NumPart.*|(Total)?NumberOf(Particles|Fields)|NumFilesPerSnapshot|ThisFile|Virtual|shape|NROWS"
    r"|numParticles.*|number_of_particles|nparttot|npartoftype|nptmass"
)


def require(holds, message):
    if not holds:
        raise AssertionError(message)


def same_values(a, b, files):
    """Equal bit for bit; references by the names of their targets."""
    if isinstance(a, h5py.Reference):
        return (files[0][a].name if a else None) == (files[1][b].name if b else None)
    if not isinstance(a, (np.ndarray, np.generic)):
        return a == b
    if a.shape != b.shape:
        return False
    if a.dtype.names:
        return all(same_values(a[name], b[name], files) for name in a.dtype.names)
    if a.dtype.hasobject:
        return all(same_values(x, y, files) for x, y in zip(a.flat, b.flat))
    return a.astype(b.dtype, copy=False).tobytes() == b.tobytes()


def lossless_filters(dataset):
    creation = dataset.id.get_create_plist()
    numbers = [creation.get_filter(i)[0] for i in range(creation.get_nfilters())]
    return [n for n in numbers if n != h5py.h5z.FILTER_SCALEOFFSET or dataset.dtype.kind != "f"]


def check_swift_cells(file):
    """Each row of each type is in one cell of /Cells, whose bounds are those of its particles."""
    cells = file["Cells"]
    shape = tuple(cells["Meta-data"].attrs["dimension"])
    require(cells["Meta-data"].attrs["nr_cells"] == [np.prod(shape)], "nr_cells is wrong")
    require(cells["Centres"].shape == (np.prod(shape), 3), "/Cells/Centres has the wrong shape")
    for name in filter(lambda name: f"{name}/Coordinates" in file, file):
        if not name.startswith("PartType"):
            continue
        points = file[name]["Coordinates"][()]
        offsets, counts, files, lowest, highest = (
            cells[table][name][()]
            for table in ("OffsetsInFile", "Counts", "Files", "MinPositions", "MaxPositions")
        )
        require(not files.any(), f"/Cells names other files for {name}")
        end = 0
        for cell in sorted(np.flatnonzero(counts), key=offsets.__getitem__):
            require(offsets[cell] == end, f"/Cells has a gap or an overlap in {name}")
            own = points[end : end + counts[cell]]
            assert_array_equal([lowest[cell], highest[cell]], [own.min(axis=0), own.max(axis=0)])
            end += counts[cell]
        require(end == np.isfinite(points).all(axis=1).sum(), f"/Cells lacks rows of {name}")


class Comparison:
    """Compares everything in the input's files with the output, given the rows of each dataset."""

    def __init__(self, files, output, rows, recounted, excused):
        self.files, self.output, self.rows = files, output, rows
        self.recounted, self.excused = recounted, excused
        self.seen = set()
        self.first_paths = {}
        for file in files:
            self.compare_object(file, "/")
            self.compare_links(file, "/")
        extra = set(output) - {path[1:] for path in self.seen} - {"binnacle"}
        require(not extra, f"the output has {extra} too")

    def compare_links(self, file, group):
        for name in file[group]:
            path = f"{group.rstrip('/')}/{name}"
            link = file.get(path, getlink=True)
            if path == "/binnacle" or path in self.excused:
                self.seen.add(path)
            elif path == "/Cells" and "Counts" in file[path]:
                self.seen.add(path)
                check_swift_cells(self.output)
            elif STALE.search(path):
                require(path not in self.output, f"{path} is stale, but was copied")
            elif isinstance(link, h5py.HardLink) or self.is_replaced(path):
                self.compare_object(file, path)
                if isinstance(file[path], h5py.Group):
                    self.compare_links(file, path)
            else:
                self.seen.add(path)
                require(repr(self.output.get(path, getlink=True)) == repr(link), f"link {path}")

    def is_replaced(self, path):
        holds_rows = any(f"{moved}/".startswith(f"{path}/") for moved in self.rows)
        return holds_rows and isinstance(self.output.get(path, getlink=True), h5py.HardLink)

    def compare_object(self, file, path):
        if path in self.seen:
            return
        self.seen.add(path)
        old, new = file[path], self.output[path]
        require(list(old.attrs) == list(new.attrs), f"the attributes of {path} differ")
        for name in old.attrs:
            if self.recounted and COUNTS.fullmatch(name):
                continue
            require(old.attrs.get_id(name).dtype == new.attrs.get_id(name).dtype, f"{path}@{name}")
            is_same = same_values(old.attrs[name], new.attrs[name], (file, self.output))
            require(is_same, f"{path}@{name} differs")

        rows = self.rows.get(path)
        first = self.first_paths.setdefault((old, id(rows[1]) if rows else None), path)
        require(self.output[first] == new, f"{path} is no longer shared with {first}")
        if isinstance(old, h5py.Dataset):
            self.compare_dataset(old, new, path)

    def compare_dataset(self, old, new, path):
        require(old.id.get_type() == new.id.get_type(), f"the type of {path} differs")
        require(not new.is_virtual, f"{path} is still virtual")
        if not self.recounted and not old.is_virtual:
            require(old.chunks == new.chunks, f"the chunks of {path} differ")
            require(old.maxshape == new.maxshape, f"the limits of {path} differ")
            require(lossless_filters(old) == lossless_filters(new), f"filters of {path}")
        if self.recounted and COUNTS.fullmatch(path.split("/")[-1]):
            return
        expected = old[()]
        if path in self.rows:
            axis, rows = self.rows[path]
            whole = reference.joined(self.files, path) if len(self.files) > 1 else expected
            expected = whole.take(rows, axis)
        require(same_values(expected, new[()], (old.file, new.file)), f"{path} differs")


def entries(file):
    if "binnacle" not in file:
        return {}
    require(file["binnacle"].attrs["format_version"] == 1, "format_version is not 1")
    return {entry.attrs["path"]: entry for entry in file["binnacle/sets"].values()}


def stored_box(entry):
    return entry.attrs["lower"], entry.attrs["upper"], entry.attrs["periodic"].astype(bool)


@contextlib.contextmanager
def opened(source, result, frame=-1):
    with contextlib.ExitStack() as stack:
        names = [*reference.snapshot_files(source), result]
        *files, output = [stack.enter_context(h5py.File(name, "r")) for name in names]
        yield files, reference.read_sets(files, frame), output


def keys_of(particles, sets, entry):
    """The box and the whole keys, once the entry's attributes have been checked."""
    box = reference.box_of(particles, sets)
    for expected, stored in zip(box, stored_box(entry)):
        assert_array_equal(stored, expected, f"the box of {entry.attrs['path']}")
    require(entry.attrs["periodic"].dtype == "u1", "periodic is not u8")
    require(entry.attrs.get("frame") == particles.frame, "the frame differs")
    return box, reference.curve_keys(particles.positions, box, entry.attrs["curve"])


def check_index(entry, sorted_keys, dimension):
    """Returns the first row of each cell."""
    sorted_keys = sorted_keys[sorted_keys != reference.NO_CELL]
    cells = reference.cell_keys(sorted_keys, dimension, int(entry.attrs["level"]))
    offsets = np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]][: len(cells)])
    expected = {"key": cells[offsets], "count": np.diff(np.r_[offsets, len(cells)])}
    if "permutation" in entry:
        expected["offset"] = offsets
    for name, values in expected.items():
        require(entry["cells"][name].dtype == "u8", f"cells/{name} is not u64")
        assert_array_equal(entry["cells"][name], values, f"cells/{name} of {entry.attrs['path']}")
    return offsets


def check_rows(files, sets, output, choose, recounted, excused=()):
    """`choose(path, entry)` gives the rows that the output must have, and their keys if any."""
    require(set(entries(output)) == set(sets), f"the sets are {list(entries(output))}")
    rows = {}
    for path, entry in entries(output).items():
        order, keys = choose(path, entry)
        earlier = entries(files[0]).get(path)
        expected = earlier["permutation"][()][order] if earlier else order
        require(entry["permutation"].dtype == "u8", "the permutation is not u64")
        assert_array_equal(entry["permutation"], expected, f"the permutation of {path}")
        if keys is None:
            require(list(entry) == ["permutation"], f"{path} has an index, but is not sorted")
        else:
            check_index(entry, keys[order], sets[path].positions.shape[1])
        rows.update({name: (axis, order) for name, axis in sets[path].moving.items()})
    Comparison(files, output, rows, recounted, excused)
    if recounted and "Header" in output:
        header = output["Header"].attrs
        counts = [len(output.get(f"PartType{k}/Coordinates", [])) for k in range(6)]
        assert_array_equal(header["NumPart_ThisFile"][:6], counts)
        assert_array_equal(header["NumPart_Total"][:6], counts)
        assert_array_equal(header.get("NumFilesPerSnapshot", 1), 1)


def check_sorted(source, result, frame=-1, excused=()):
    with opened(source, result, frame) as (files, sets, output):

        def choose(path, entry):
            keys = keys_of(sets[path], sets, entry)[1]
            return np.argsort(keys, kind="stable"), keys

        is_virtual = "Header" in files[0] and files[0]["Header"].attrs.get("Virtual", 0)
        check_rows(files, sets, output, choose, len(files) > 1 or is_virtual, excused)


def is_inside(shape, positions, box):
    """`shape` is a region, with a pair for each axis, or a sphere: the centre, then the radius."""
    if np.ndim(shape) == 1:
        apart = positions.astype("f8") - shape[:-1]
        for x, side, periodic in zip(apart.T, box[1] - box[0], box[2]):
            if periodic:
                x -= side * np.round(x / side)
        return (apart**2).sum(axis=1) <= shape[-1] ** 2
    inside = np.ones(len(positions), bool)
    for x, (begin, end) in zip(reference.wrapped(positions, box).T, shape):
        inside &= (x >= begin) | (x < end) if begin > end else (x >= begin) & (x < end)
    return inside


def check_extracted(source, result, shape, frame=-1, excused=()):
    """Returns the number of particles in the region or sphere."""
    with opened(source, result, frame) as (files, sets, output):

        def choose(path, entry):
            positions, earlier = sets[path].positions, entries(files[0]).get(path, {})
            if "cells" in earlier:
                box = stored_box(earlier)
                assert_array_equal(stored_box(entry), box)
                keys = reference.curve_keys(positions, box, entry.attrs["curve"])
            else:
                box, keys = reference.box_of(sets[path], sets), None
            return np.flatnonzero(is_inside(shape, positions, box)), keys

        check_rows(files, sets, output, choose, True, excused)
        return sum(len(entry["permutation"]) for entry in entries(output).values())


def expected_quantities(particles, box, level, order, offsets, cells):
    """Each quantity, with the size of the terms that its rounding errors scale with."""
    counts = np.diff(np.r_[offsets, len(order)])

    def rows(values):
        values = np.broadcast_to(values, (len(particles.positions), *np.shape(values)[1:]))
        return values[order].reshape(len(order), int(np.prod(values.shape[1:]))).astype("f8")

    def total(terms, divisor=1):
        if len(order) == 0:
            return terms, terms
        exact = np.add.reduceat(terms, offsets, dtype=np.longdouble)
        return exact / divisor, np.add.reduceat(np.abs(terms), offsets) / np.abs(divisor)

    bits, firsts = reference.BITS[len(box[0])], rows(particles.positions)[offsets]
    finest = np.column_stack([reference.quantise(x, *of, bits) for x, *of in zip(firsts.T, *box)])
    places = ((finest >> np.uint64(bits - level)) + 0.5) / 2**level
    yield "center", (box[0] + places * (box[1] - box[0]), np.abs(box[0]) + np.abs(box[1]))
    for kind, divisor in (("sum", 1), ("mean", counts[:, None])):
        for name in reference.datasets_in(cells[kind]) if kind in cells else []:
            yield f"{kind}/{name}", total(rows(particles.read(name)), divisor)
    if particles.mass is None:
        return
    masses = rows(particles.mass)
    mass = total(masses)[0]
    volume = np.prod([side / 2**level for side in box[1] - box[0] if side > 0])
    yield "mass", total(masses)
    yield "density", total(masses, volume)
    yield "center_of_mass", total(masses * rows(reference.wrapped(particles.positions, box)), mass)
    if particles.velocity is None:
        return
    velocities = rows(particles.velocity)
    mean, scale = total(masses * velocities, mass)
    yield "mean_velocity", (mean, scale)
    velocities -= np.repeat(mean.astype("f8"), counts, axis=0)
    square = total(masses * (velocities**2).sum(axis=1, keepdims=True), mass)[0]
    yield "velocity_dispersion", (np.sqrt(square), scale.sum(axis=1, keepdims=True))


def check_cells(source, result, frame=-1):
    with opened(source, result, frame) as (_, sets, output), np.errstate(all="ignore"):
        require(list(output) == ["binnacle"], f"the output holds {list(output)}")
        require(set(entries(output)) == set(sets), f"the sets are {list(entries(output))}")
        for path, entry in entries(output).items():
            particles, cells, level = sets[path], entry["cells"], int(entry.attrs["level"])
            box, keys = keys_of(particles, sets, entry)
            order = np.argsort(keys, kind="stable")
            if particles.alive is not None:
                order = order[particles.alive[order]]
            offsets = check_index(entry, keys[order], len(box[0]))
            names = {"key", "count"}
            for name, pair in expected_quantities(particles, box, level, order, offsets, cells):
                names.add(name)
                expected, scale = pair
                shape = expected.shape if expected.shape[1] > 1 else expected.shape[:1]
                require((cells[name].dtype, cells[name].shape) == ("f8", shape), f"{name}'s form")
                stored = cells[name][()].reshape(expected.shape)
                is_close = np.abs(stored - expected) <= 1e-11 * scale
                is_void = np.isnan(stored) & np.isnan(expected)
                require((is_close | is_void).all(), f"{name} of {path} differs")
            require(set(reference.datasets_in(cells)) == names, f"{path} has {list(cells)}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    for check, name in ((check_sorted, sys.argv[2]), (check_cells, sys.argv[3])):
        if name != "-":
            check(sys.argv[1], name)
            print(f"{name} agrees with {sys.argv[1]}")
