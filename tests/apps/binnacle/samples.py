"""Small files of each format. Each function returns the open file, for a test to add to."""

import h5py
import numpy as np

random = np.random.default_rng(7)


def add_type(file, number, count, **storage):
    group = file.create_group(f"PartType{number}")
    group.create_dataset("Coordinates", data=random.random((count, 3)), **storage)
    group.create_dataset("Velocities", data=random.normal(size=(count, 3)).astype("f4"), **storage)
    group.create_dataset("ParticleIDs", data=random.integers(2**62, size=count), **storage)
    if number != 1:
        group.create_dataset("Masses", data=1 + random.random(count), **storage)
    group["Coordinates"].attrs["units"] = "kpc"


def gadget(name="in.h5", counts=(300, 200), totals=None, periodic=True, **storage):
    """In the unit cube. A count of None leaves the type's group out."""

    def six(values):
        return np.array([n or 0 for n in values] + [0] * (6 - len(values)), "u4")

    file = h5py.File(name, "w")
    file.create_group("Header").attrs.update(
        BoxSize=1.0,
        MassTable=[0, 0.25, 0, 0, 0, 0],
        NumFilesPerSnapshot=1,
        NumPart_ThisFile=six(counts),
        NumPart_Total=six(totals or counts),
        NumPart_Total_HighWord=six([]),
    )
    if periodic:
        file.create_group("RuntimePars").attrs["PeriodicBoundariesOn"] = [1]
    for number, count in enumerate(counts):
        if count is not None:
            add_type(file, number, count, **storage)
    return file


def pieces(counts=((120, None, 0), (0, 90, None), (80, 60, 5))):
    """snap.<i>.hdf5, closed. Returns the names."""
    totals = [sum(n or 0 for n in column) for column in zip(*counts)]
    names = [f"snap.{i}.hdf5" for i in range(len(counts))]
    for name, own in zip(names, counts):
        with gadget(name, own, totals) as file:
            file["Header"].attrs["NumFilesPerSnapshot"] = len(counts)
    return names


def virtual(name="snap.hdf5"):
    """SWIFT's file of virtual datasets over two pieces."""
    names = pieces(((70,), (50,)))
    file = gadget(name, (120,))
    file["Header"].attrs["Virtual"] = 1
    for key, model in list(file["PartType0"].items()):
        layout = h5py.VirtualLayout(model.shape, model.dtype)
        for piece, begin, end in zip(names, (0, 70), (70, 120)):
            shape = (end - begin, *model.shape[1:])
            layout[begin:end] = h5py.VirtualSource(piece, model.name, shape)
        del file["PartType0"][key]
        file["PartType0"].create_virtual_dataset(key, layout)
    return file


def constant(group, name, value, count, **attributes):
    group.create_group(name).attrs.update(value=value, shape=np.array([count], "u8"), **attributes)


def openpmd(name="in.h5", axes="xyz", iterations=("000100", "20"), count=240):
    file = h5py.File(name, "w")
    file.attrs.update(openPMD=np.bytes_("1.1.0"), basePath="/data/%T/", particlesPath="particles/")
    for iteration in iterations:
        for kind in ("electrons", "ions"):
            species = file.create_group(f"data/{iteration}/particles/{kind}")
            for i, axis in enumerate(axes):
                for record, values, unit in (
                    ("position", random.random(count).astype("f4"), 1e-6),
                    ("positionOffset", random.integers(-8, 8, count, "i4"), (i + 1) * 1e-6),
                    ("momentum", random.normal(size=count), 2.7e-22),
                ):
                    species.create_dataset(f"{record}/{axis}", data=values).attrs["unitSI"] = unit
            species["momentum"].attrs.update(macroWeighted=0, weightingPower=1.0)
            species["weighting"] = 1 + random.random(count)
            constant(species, "mass", 2.0, count, unitSI=9e-31, macroWeighted=0, weightingPower=1.0)
    return file


def add_element(group, name, values, steps):
    group.create_dataset(f"{name}/value", data=values, maxshape=(None, *values.shape[1:]))
    group[f"{name}/step"] = steps


def h5md(name="in.h5", dimension=3, count=150):
    """Positions at steps 0, 10, 20 and 30, many boxes apart; velocities at 10 and 30."""
    file = h5py.File(name, "w")
    file.create_group("h5md").attrs["version"] = [1, 1]
    group = file.create_group("particles/all")
    add_element(group, "position", random.normal(0, 20, (4, count, dimension)), [0, 10, 20, 30])
    add_element(group, "velocity", random.normal(size=(2, count, dimension)), [10, 30])
    group["mass"] = 1 + random.random(count)
    group.create_group("box").attrs["boundary"] = ["periodic", "periodic", "none"][:dimension]
    group["box/edges/value"] = 4 + random.random((4, dimension))
    group["box/edges/step"] = group["position/step"]
    return file


def add_columns(group, names, count):
    for name in names.split():
        group[name] = random.random(count)


def sph_exa(name="in.h5"):
    file = h5py.File(name, "w")
    for step, count in ((0, 130), (2, 1), (10, 170)):
        group = file.create_group(f"Step#{step}")
        add_columns(group, "x y z vx vy vz m rho", count)
        group.attrs.update(
            box=[-0.5, 0.5, 0, 2, 0, 1],
            boundaryType=np.array([1, 1, 0], "i1"),
            numParticlesGlobal=count,
        )
    return file


def table(count, names="ID X Y Z Mass"):
    rows = np.zeros(count, [(name, ">f4") for name in names.split()] + [("tag", "S5")])
    for name in names.split():
        rows[name] = random.random(count)
    rows["tag"] = [str(i) for i in range(count)]
    return rows
