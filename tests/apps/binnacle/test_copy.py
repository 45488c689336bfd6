"""A sort loses nothing, whatever HDF5 features the file uses."""

from pathlib import Path

import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_array_equal


class Copy(harness.Case):
    def test_rows_move_in_their_own_type(self):
        with samples.gadget(counts=(40,)) as file:
            gas = file["PartType0"]
            for name, dtype in (("Coordinates", ">f8"), ("Masses", "f2"), ("Velocities", ">f4")):
                gas[name] = gas.pop(name)[()].astype(dtype)
            gas["Deep/Tensor"] = samples.random.random((40, 3, 3))
            gas["Table"] = samples.table(40)
            gas["Flags"] = np.arange(40) % 3 == 0
            gas["Payloads"] = (np.arange(40, dtype="u8") + 0x7FF0000000000001).view("f8")
            gas["Names"] = np.array([f"é{i}" for i in range(40)], h5py.string_dtype())
            lists = gas.create_dataset("Lists", (40,), h5py.vlen_dtype("i4"))
            for i in range(40):
                lists[i] = range(i % 5)
            gas["NoColumns"] = np.zeros((40, 0))
            gas["Scalar"] = 4
            file["SameLength"] = np.arange(40)
        self.handles("in.h5", "--sum", "Deep/Tensor", "--mean", "Flags")
        self.extracts([(0, 0.5), (0, 1), (0, 1)])

    def test_chunks_and_lossless_filters_stay(self):
        with samples.gadget(compression="gzip", shuffle=True, fletcher32=True) as file:
            gas = file["PartType0"]
            gas.create_dataset("Packed", data=np.arange(300), scaleoffset=0)
            gas.create_dataset("Wide", data=np.ones((300, 2)), chunks=(512, 8), maxshape=(None, 9))
            file.create_dataset("NotParticles", data=np.arange(99), compression="lzf")
        self.sorts("in.h5")
        self.extracts([(0, 0.1), (0, 1), (0, 1)])

    def test_a_lossy_filter_is_not_applied_again(self):
        with samples.gadget() as file:
            values = samples.random.random(300) * 1000
            storage = {"scaleoffset": 2, "chunks": (16,), "compression": "gzip"}
            file["PartType0"].create_dataset("Energy", data=values, **storage)
        self.assertRegex(self.sorts("in.h5"), "Energy.*lossy")
        self.assertIsNone(self.open("sorted.h5")["PartType0/Energy"].scaleoffset)

    def test_attributes_of_every_kind(self):
        with samples.gadget() as file:
            file["Type"] = np.dtype([("a", "i2"), ("b", "f4")])
            file.create_dataset("Typed", (3,), file["Type"])
            file.create_dataset("PartType0/Typed", (300,), file["Type"])
            file["Nothing"] = h5py.Empty("f4")
            ordered = file.create_group("Ordered", track_order=True)
            for name in "zma":
                ordered[name] = 1
            ordered.attrs["large"] = np.arange(20000)
            for target in (file, file["Type"], file["Typed"], ordered, file["PartType0/Masses"]):
                target.attrs.update(z=h5py.Empty("i4"), texts=["a", "bc"], rows=samples.table(2))
                target.attrs.create("typed", np.zeros(1, file["Type"].dtype), dtype=file["Type"])
        self.sorts("in.h5")
        self.assertEqual(list(self.open("sorted.h5")["Ordered"]), list("zma"))

    def test_the_latest_file_format_with_many_ordered_attributes(self):
        with h5py.File("in.h5", "w", libver="latest", track_order=True) as file:
            for name in ("y", "x", "other/data"):
                values = samples.random.random(9 if "/" in name else 50)
                dataset = file.create_dataset(name, data=values, track_order=True, chunks=True)
                dataset.attrs.update({f"note {20 - i}": str(i) for i in range(20)})
        self.sorts("in.h5")

    def test_short_floats_behind_the_n_bit_filter_and_compact_datasets(self):
        short = h5py.h5t.IEEE_F32LE.copy()
        short.set_fields(17, 9, 8, 0, 9)
        short.set_precision(18)
        packed, compact = (h5py.h5p.create(h5py.h5p.DATASET_CREATE) for _ in range(2))
        packed.set_chunk((64,))
        packed.set_filter(h5py.h5z.FILTER_NBIT)
        compact.set_layout(h5py.h5d.COMPACT)
        with samples.gadget(counts=(300,)) as file:
            for name, creation in ((b"Packed", packed), (b"Compact", compact)):
                space = h5py.h5s.create_simple((300,))
                h5py.h5d.create(file["PartType0"].id, name, short, space, creation)
                file["PartType0"][name][...] = samples.random.random(300)
        self.handles("in.h5", "--sum", "Packed")
        self.extracts([(0, 0.5), (0, 1), (0, 1)])
        self.extracts([(0, 0)] * 3)

    def test_the_user_block(self):
        with h5py.File("in.h5", "w", userblock_size=512) as file:
            samples.add_columns(file, "x y z", 30)
        with open("in.h5", "r+b") as file:
            file.write(b"MATLAB 7.3")
        self.sorts("in.h5")
        self.assertEqual(Path("sorted.h5").read_bytes()[:512], Path("in.h5").read_bytes()[:512])

    def test_links_stay_links(self):
        with samples.gadget() as file:
            file["GasParticles"] = h5py.SoftLink("/PartType0")
            file["Dangling"] = h5py.SoftLink("/no/where")
            file["Outside"] = h5py.ExternalLink("absent.h5", "/data")
            file["PartType0/Weights"] = file["PartType0/Masses"]
            file["PartType0/Alias"] = h5py.SoftLink("Masses")
            file["Units"] = file["Header"]
        self.assertEqual(list(self.info("in.h5", "--set", "GasParticles")), ["/PartType0"])
        self.sorts("in.h5")

    def test_a_dataset_behind_a_soft_link_moves_where_it_lies(self):
        with samples.gadget() as file:
            file["Store/Ages"] = np.arange(300)
            file["PartType0/Ages"] = h5py.SoftLink("/Store/Ages")
        self.sorts("in.h5", excused=["/Store"])
        output = self.open("sorted.h5")
        assert_array_equal(output["Store/Ages"], output["binnacle/sets/0/permutation"])

    def test_a_dataset_that_two_sets_share_is_split(self):
        with samples.gadget(counts=(50, 50, 50)) as file:
            file["PartType0/Rank"] = np.arange(50)
            file["PartType1/Rank"] = file["PartType0/Rank"]
            file["PartType2/Rank"] = h5py.SoftLink("/PartType0/Rank")
        self.assertIn("shared", self.sorts("in.h5"))
        self.succeeds("sort", "in.h5", "one.h5", "--set", "PartType0")
        for name in ("PartType1", "PartType2"):
            assert_array_equal(self.open("one.h5")[name]["Rank"], range(50))

    def test_references_and_dimension_scales(self):
        with samples.gadget(counts=(40,)) as file:
            file["Axes"] = [0, 1, 2]
            file["Axes"].make_scale("axis")
            file["PartType0/Velocities"].dims[1].attach_scale(file["Axes"])
            targets = [file["Header"].ref, file["Axes"].ref, h5py.Reference(), file.ref]
            file.create_dataset("Index", data=targets, dtype=h5py.ref_dtype)
            file.create_dataset("PartType0/Owner", data=targets * 10, dtype=h5py.ref_dtype)
            file["Axes"].attrs["tail"] = file["Axes"].regionref[1:]
        self.sorts("in.h5")
        axes = self.open("sorted.h5")["Axes"]
        assert_array_equal(axes[axes.attrs["tail"]], [1, 2])

    def test_a_reference_to_rows_that_moved_becomes_null(self):
        with samples.gadget() as file:
            file.create_group("Halo").attrs["rows"] = file["PartType0/Masses"].regionref[:9]
        self.assertIn("now null", self.sorts("in.h5", excused=["/Halo"]))
        self.assertFalse(self.open("sorted.h5")["Halo"].attrs["rows"])

    def test_external_data_are_read_and_never_written(self):
        samples.gadget("other.h5").close()
        np.arange(300.0).tofile("raw.bin")
        with samples.gadget(counts=(300,)) as file:
            del file["Header"]
            file["Header"] = h5py.ExternalLink("other.h5", "/Header")
            file["PartType1"] = h5py.ExternalLink("other.h5", "/PartType1")
            file["PartType0/Heat"] = h5py.ExternalLink("other.h5", "/PartType0/Masses")
            file.create_dataset("PartType0/Raw", (300,), "f8", external=[("raw.bin", 0, 2400)])
        before = self.folder_state()
        self.assertIn("external link", self.sorts("in.h5"))
        self.succeeds("extract", "sorted.h5", "part.h5", "--region", "0,0.5,0,1,0,1")
        self.assertLess(before.items(), self.folder_state().items())
        part = self.open("part.h5")
        self.assertIsNone(part["PartType0/Raw"].external)
        self.assertEqual(part["Header"].attrs["NumPart_Total"][0], len(part["PartType0/Raw"]))

    def test_large_datasets_that_are_read_past_hdf5(self):
        count = 180000
        with h5py.File("in.h5", "w", userblock_size=512) as file:
            file.create_group("h5md")
            group = file.create_group("particles/all")
            group["position/value"] = samples.random.random((2, count, 3))
            group["position/step"] = [0, 1]
            group.create_group("box").attrs["boundary"] = ["none"] * 3
            values = samples.random.random((count, 3))
            group["velocity"] = values.astype(">f8")
            group.create_dataset("force", data=values, external=[("force.bin", 0, values.nbytes)])
        self.sorts("in.h5")

    def test_more_rows_than_one_block(self):
        samples.gadget(counts=(140000,), periodic=False, chunks=True).close()
        self.handles("in.h5")
        self.extracts([(0, 1), (0, 1), (0, 0.99)])


if __name__ == "__main__":
    harness.main()
