"""The particle formats and the curve keys, in numpy alone: it shares no code with binnacle."""

import re
from dataclasses import dataclass, field

import h5py
import numpy as np

BITS = {2: 31, 3: 21}
NO_CELL = np.uint64(2**64 - 1)


@dataclass
class Particles:
    positions: np.ndarray
    moving: dict  # the axis of particles, by dataset path
    read: object  # gives a field's values by its name
    mass: object = None
    velocity: object = None
    alive: object = None
    periodic: dict = field(default_factory=dict)  # (lower, upper), by axis
    step: int = 0
    frame: object = None


def text(value):
    return value.decode() if isinstance(value, bytes) else str(value)


def scalar(value):
    return np.ravel(value)[0]


def datasets_in(group):
    """Every dataset with rows below the group, by any link."""
    found = []
    for name in group:
        child = group.get(name)
        if isinstance(child, h5py.Group):
            found += [f"{name}/{below}" for below in datasets_in(child)]
        elif isinstance(child, h5py.Dataset) and child.shape:
            found.append(name)
    return found


def snapshot_files(path):
    with h5py.File(path, "r") as file:
        header = file["Header"].attrs if "Header" in file else {}
        count = int(scalar(header.get("NumFilesPerSnapshot", 1)))
    base = re.fullmatch(r"(.*)\.\d+\.hdf5", str(path))
    return [f"{base[1]}.{i}.hdf5" for i in range(count)] if count > 1 and base else [path]


def joined(files, path):
    parts = [file[path][()] for file in files if path in file]
    return parts[0] if len(parts) == 1 else np.concatenate([part for part in parts if len(part)])


def gadget_box(file):
    def attributes(name):
        return file[name].attrs if name in file else {}

    header, config = attributes("Header"), attributes("Config")
    says = (
        "PERIODIC" in config
        or ("Config" in file and "NumPart_Total_HighWord" in header)
        or text(attributes("Parameters").get("InitialConditions:periodic", "0")) == "1"
        or scalar(attributes("RuntimePars").get("PeriodicBoundariesOn", 0)) == 1
    )
    sides = np.broadcast_to(header.get("BoxSize", 0), 3)
    return {
        axis: (0.0, float(sides[axis]) * float(config.get(f"LONG_{letter}", 1)))
        for axis, letter in enumerate("XYZ"[: int(scalar(header.get("Dimension", 3)))])
        if says and sides[axis] > 0 and f"REFLECTIVE_{letter}" not in config
    }


def gadget_sets(files):
    sets = {}
    for name in sorted({n for file in files for n in file if re.fullmatch(r"PartType\d", n)}):
        names = {n for file in files if name in file for n in datasets_in(file[name])}
        if "Coordinates" not in names:
            continue

        def read(what, name=name):
            return joined(files, f"{name}/{what}")

        found = Particles(read("Coordinates"), {f"/{name}/{n}": 0 for n in names}, read)
        table = files[0]["Header"].attrs.get("MassTable", np.zeros(7))[int(name[-1])]
        stored = [n for n in ("Masses", "DynamicalMasses") if n in names]
        found.mass = read(stored[0]) if stored else table if table > 0 else None
        found.velocity = read("Velocities") if "Velocities" in names else None
        found.periodic = gadget_box(files[0])
        sets[f"/{name}"] = found
    return sets


def openpmd_species(group, path, step):
    moving = [n for n in datasets_in(group) if not n.startswith("particlePatches")]
    count = len(group[moving[0]])

    def component(node):
        is_constant = isinstance(node, h5py.Group)
        values = np.full(count, scalar(node.attrs["value"])) if is_constant else node[()]
        return values.astype("f8") * scalar(node.attrs.get("unitSI", 1))

    def read(name):
        node = group[name]
        if isinstance(node, h5py.Group) and "value" not in node.attrs:
            return np.column_stack([read(f"{name}/{axis}") for axis in "xyz" if axis in node])
        record = group[name.split("/")[0]].attrs
        if record.get("macroWeighted", name not in ("mass", "charge")) or "weighting" not in group:
            return component(node)
        return component(node) * component(group["weighting"]) ** record.get("weightingPower", 1)

    columns = [
        component(group[f"position/{axis}"])
        + (component(group[offset]) if (offset := f"positionOffset/{axis}") in group else 0)
        for axis in "xyz"
        if axis in group["position"]
    ]
    columns += [np.zeros(count)] * (2 - len(columns))
    found = Particles(np.column_stack(columns), {f"{path}/{n}": 0 for n in moving}, read, step=step)
    found.mass = next((read(n) for n in ("weight", "mass", "weighting") if n in group), None)
    found.alive = read("particleStatus") == 1 if "particleStatus" in group else None
    return found


def openpmd_sets(file):
    base = text(file.attrs["basePath"]).split("%T")[0]
    sets = {}
    for number in file[base]:
        path = f"{base}{number}/{text(file.attrs['particlesPath'])}".rstrip("/")
        paths = [path] if "position" in file[path] else [f"{path}/{n}" for n in file[path]]
        sets.update({p: openpmd_species(file[p], p, int(number)) for p in paths})
    return sets


def h5md_group(group, path, frame):
    steps = group["position/step"][()]
    frame %= len(steps)

    def read(name):
        if name not in group:
            return None
        if isinstance(group[name], h5py.Dataset):
            return group[name][()]
        own = list(group[name]["step"])
        return group[name]["value"][own.index(steps[frame])] if steps[frame] in own else None

    moving = {
        f"{path}/{name}": int(name.endswith("/value"))
        for name in datasets_in(group)
        if not re.search(r"^box/|/step$|/time$", name)
    }
    found = Particles(read("position"), moving, read, read("mass"), read("velocity"))
    found.step, found.frame = int(steps[frame]), frame
    edges = read("box/edges")
    for axis, boundary in enumerate(group["box"].attrs["boundary"]):
        if text(boundary) == "periodic":
            found.periodic[axis] = (
                0.0,
                float(edges[axis] if edges.ndim == 1 else edges[axis, axis]),
            )
    return found


def named_columns(source, names, moving):
    by_name = {name.lower(): name for name in names}

    def vector(whole, stem):
        if whole in by_name:
            return source[by_name[whole]][()]
        axes = [source[by_name[stem + axis]][()] for axis in "xyz" if stem + axis in by_name]
        return np.column_stack(axes) if axes else None

    found = Particles(vector("xyz", ""), moving, lambda name: source[name][()])
    found.velocity = vector("vxyz", "v")
    found.mass = next((source[by_name[n]][()] for n in ("m", "mass") if n in by_name), None)
    return found


def h5part_sets(file):
    sets = {}
    for name in filter(lambda name: name.startswith("Step#"), file):
        step = file[name]
        names = [n for n in step if isinstance(step[n], h5py.Dataset)]
        found = named_columns(step, names, {f"/{name}/{n}": 0 for n in names})
        found.step = int(name.split("#")[1])
        for axis, kind in enumerate(step.attrs.get("boundaryType", [])):
            if kind == 1:
                found.periodic[axis] = tuple(step.attrs["box"][2 * axis : 2 * axis + 2])
        sets[f"/{name}"] = found
    return sets


def plain_sets(file):
    sets = {}
    for name in datasets_in(file):
        dataset, path = file[name], f"/{name}"
        if "x" in [member.lower() for member in dataset.dtype.names or []]:
            sets[path] = named_columns(dataset[()], dataset.dtype.names, {path: 0})
        elif path.split("/")[-1].lower() in ("x", "xyz"):
            group = dataset.parent
            owner = group.parent if group.name.endswith("/attributes") else group
            moving = {
                f"{owner.name.rstrip('/')}/{n}": 0
                for n in datasets_in(owner)
                if len(owner[n]) == len(dataset)
            }
            sets[owner.name] = named_columns(group, list(group), moving)
            if "itype" in group:
                sets[owner.name].mass = file["header/massoftype"][()][group["itype"][()] - 1]
    return sets


def read_sets(files, frame=-1):
    """The sets of the open files of one snapshot, by path."""
    file = files[0]
    if "openPMD" in file.attrs:
        return openpmd_sets(file)
    if "h5md" in file:
        groups = file["particles"]
        return {f"/particles/{n}": h5md_group(groups[n], f"/particles/{n}", frame) for n in groups}
    if any(name.startswith("PartType") for piece in files for name in piece):
        return gadget_sets(files)
    if any(name.startswith("Step#") for name in file):
        return h5part_sets(file)
    return plain_sets(file)


def box_of(particles, sets):
    """Lower, upper and periodic."""
    clouds = [s.positions for s in sets.values() if s.step == particles.step]
    clouds = [cloud[np.isfinite(cloud).all(axis=1)] for cloud in clouds]
    axes = range(particles.positions.shape[1])
    bounds = [
        particles.periodic.get(axis)
        or (
            min((float(cloud[:, axis].min()) for cloud in clouds if len(cloud)), default=0),
            max((float(cloud[:, axis].max()) for cloud in clouds if len(cloud)), default=0),
        )
        for axis in axes
    ]
    lower, upper = np.array(bounds, "f8").T
    return lower, upper, np.array([axis in particles.periodic for axis in axes])


def wrapped(positions, box):
    result = positions.astype("f8")
    for x, lower, upper, periodic in zip(result.T, *box):
        if periodic:
            outside = (x < lower) | (x >= upper)
            x[outside] = lower + np.mod(x[outside] - lower, upper - lower)
    return result


def quantise(x, lower, upper, periodic, bits):
    if upper == lower:
        return np.zeros(len(x), "u8")
    t = np.floor((x - lower) * (2.0**bits / (upper - lower)))
    cell = np.clip(t, 0, 2**bits - 1)
    if periodic:
        outside = (x < lower) | (x >= upper)
        cell[outside] = np.where(x[outside] == upper, 0, np.mod(t[outside], 2.0**bits))
    return cell.astype("u8")


def hilbert_transpose(axes, bits):
    """Skilling's AxestoTranspose, in place."""
    for level in range(bits - 1, 0, -1):
        bit, below = np.uint64(1 << level), np.uint64((1 << level) - 1)
        for axis in axes:
            is_set = axis & bit != 0
            swap = np.where(is_set, np.uint64(0), (axes[0] ^ axis) & below)
            axes[0] ^= np.where(is_set, below, swap)
            axis ^= swap
    for i in range(1, len(axes)):
        axes[i] ^= axes[i - 1]
    flips = np.zeros_like(axes[0])
    for level in range(bits - 1, 0, -1):
        flips[axes[-1] & np.uint64(1 << level) != 0] ^= np.uint64((1 << level) - 1)
    for axis in axes:
        axis ^= flips


def curve_keys(positions, box, curve):
    dimension = positions.shape[1]
    bits = BITS[dimension]
    spread = np.array([int(f"{byte:b}", 2**dimension) for byte in range(256)], "u8")
    keys = np.zeros(len(positions), "u8")
    for begin in range(0, len(keys), 1 << 16):
        points = positions[begin : begin + (1 << 16)].astype("f8")
        part = keys[begin : begin + len(points)]
        finite = np.isfinite(points).all(axis=1)
        points[~finite] = 0
        axes = [quantise(x, *bounds, bits) for x, *bounds in zip(points.T, *box)]
        if curve == "hilbert":
            hilbert_transpose(axes, bits)
        for i, axis in enumerate(axes):
            for low in range(0, bits, 8):
                byte = (axis >> np.uint64(low)).astype("u1")
                part |= spread[byte] << np.uint64(dimension * low + dimension - 1 - i)
        part[~finite] = NO_CELL
    return keys


def cell_keys(keys, dimension, level):
    return keys >> np.uint64(dimension * (BITS[dimension] - level))
