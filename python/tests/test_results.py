import gzip
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import GEOMETRY, PLACES, SPOTS, draw, write
from numpy.testing import assert_allclose, assert_array_equal

import baton

NAN = np.nan


def each(figure):
    return [NAN if spots is None else figure(draw(spots)) for spots in SPOTS]


@pytest.fixture(scope="module")
def results(small, tmp_path_factory):
    out = tmp_path_factory.mktemp("results") / "out.h5"
    regions = {"a": "box:0,0,9,9", "dead": "box:90,0,96,2"}
    baton.frames(small, spots=True, bins=4, region=regions, add_mask=regions["dead"], out=out, out_frames="hits", device="cpu", **GEOMETRY).wait()
    return baton.load(out)


def test_what_is_unknown_is_nan(results):
    frames = results["frames"]
    assert_array_equal(frames["frame"], range(6))
    assert list(frames["status"]) == ["ok", "ok", "damaged", "ok", "ok", "ok"]
    assert_array_equal(frames["spots"], [0, 20, NAN, 3, 30, 0])
    assert_array_equal(frames["hit"], [0, 1, NAN, 0, 1, 0])
    assert_array_equal(frames["masked"], each(lambda _: 12))
    assert_array_equal(frames["sum"], each(lambda pixels: pixels.sum() - 12))
    regions = results["regions"]
    assert_array_equal(regions["a.sum"], each(lambda pixels: pixels[:9, :9].sum()))
    assert_array_equal(regions["dead.count"], each(lambda _: 0))
    assert np.isnan(regions["dead.max"]).all()
    profile = results["profile"]
    assert_array_equal(profile["sum"].sum(axis=1), frames["sum"])
    assert_array_equal(profile["mean"][[0, 2]], [[1] * 4, [NAN] * 4])
    assert profile["q"].shape == (4,)
    for name, table in results.items():
        for key, column in table.items():
            assert type(column) is np.ndarray and (column.dtype == object or not (column < 0).any()), (name, key)


def test_spots_know_their_frames(results):
    spots = results["spots"]
    assert_array_equal(spots["frame"], [1] * 20 + [3] * 3 + [4] * 30)
    assert_allclose(np.c_[spots["y"], spots["x"]][spots["frame"] == 3], np.add(PLACES[:3], 1))


def test_images(results):
    assert_array_equal(results.image(4)[2:], draw(30)[2:])
    assert results.image(-2)[0, 95] == baton.BAD
    with pytest.raises(KeyError, match="no image for row 0"):
        results.image(0)


def test_data_frames_keep_whole_numbers(results):
    frames = results.data_frame()
    assert list(frames[frames.hit].frame) == [1, 4]
    assert frames.spots.dtype.kind == "i" and list(frames.spots.isna()) == [spots is None for spots in SPOTS]
    assert results.data_frame("spots").groupby("frame").size().to_dict() == {1: 20, 3: 3, 4: 30}
    assert list(results.data_frame("profile").loc[0]) == [1] * 4
    assert results.data_frame("regions")["a.max"].dropna().tolist() == [1, 500, 500, 500, 1]


def test_errors_and_cakes(small, tmp_path):
    files = [tmp_path / "mean.xye", tmp_path / "{frame}.xy"]
    flags = {"unit": "r", "range": (1, 2), "bins": 2, "azimuth": (0, 90), "cake": 3, "profile_out": files}
    baton.frames(small, out=tmp_path / "out.h5", device="cpu", **flags, **GEOMETRY).wait()
    results = baton.load(tmp_path / "out.h5")
    profile, cake = results["profile"], results["cake"]
    assert_allclose(profile["errors"][0], profile["count"][0] ** -0.5)
    assert_allclose(results.data_frame("profile").columns, [1.25, 1.75])
    assert_allclose(cake["azimuth"], [15, 45, 75])
    assert_array_equal(cake["mean"][[0, 2]], [np.ones((3, 2)), np.full((3, 2), NAN)])
    assert_array_equal(results.cake(-2)["errors"], cake["errors"][4])
    assert_allclose(np.loadtxt(tmp_path / "0.xy"), [[1.25, 1], [1.75, 1]])


def test_nodes_that_ran_on_some_frames(tmp_path):
    (tmp_path / "nodes.toml").write_text("""version = 1
[[node]]
module = "preprocess"
[[node]]
module = "spots"
[[node]]
module = "profile"
when = "spots.hit"
geometry = {wavelength = 1.0, distance = 0.1, pixel_x = 75e-6, pixel_y = 75e-6, beam_x = 48.0, beam_y = 32.0}
""")
    command = ["baton", "run", "nodes.toml", write(tmp_path / "in.h5", [3, 20, 0]), "--out=out.h5", "--device=cpu"]
    subprocess.run(command, cwd=tmp_path, check=True)
    with h5py.File(tmp_path / "out.h5", "r+") as file:  # as if a node before it had chosen the frames
        file["entry/results/spots.skipped"] = np.int8([-1, -1, 1])
    results = baton.load(tmp_path / "out.h5")
    assert_array_equal(results["frames"]["spots"], [3, 20, NAN])
    assert_array_equal(results["profile"]["sum"].sum(axis=1), [NAN, draw(20).sum(), NAN])


def test_lists_are_those_of_the_lines(tmp_path):
    subprocess.run(["baton", "demo", "--small", "--device", "cpu", tmp_path], check=True, capture_output=True)
    flags = {"cell": (79.1, 79.1, 38.1, 90, 90, 90), "integrate": True, "device": "cpu"}
    lines = list(baton.frames(*tmp_path.glob("*_master.h5"), out=tmp_path / "out.h5", keep=tmp_path / "kept_master.h5", **flags))
    hits = [line for line in lines if line["hit"]]
    assert 0 < len(hits) < len(lines)
    for name, expected in ("out.h5", lines), ("kept_master.h5", hits):
        results = baton.load(tmp_path / name)
        assert_array_equal(results["frames"]["index.lattices"], [len(line["lattices"]) if line["hit"] else NAN for line in expected])
        assert_allclose(results["index.lattices"]["cell"], [lattice["cell"] for line in hits for lattice in line["lattices"]], rtol=1e-4)
        assert results["integrate.reflections"]["hkl"].dtype == np.int64
        reflections = results.data_frame("integrate.reflections")
        assert reflections.groupby("frame").hkl_2.count().to_dict() == {line["frame"]: line["reflections"] for line in hits}


def test_a_sweep_has_tables_of_its_series(tmp_path):
    run = baton.frames(write(tmp_path / "in.h5", [0, 3, 3, 0]), spots_3d=True, out=tmp_path / "out.h5", device="cpu")
    assert len(list(run)) == 4 and [line["last_frame"] for line in run.series_results] == [3]
    results = baton.load(tmp_path / "out.h5")
    assert list(results.data_frame("series").last_frame) == [3]
    assert_allclose(results["spots_3d"]["z"], [2] * 3)


def test_the_sample_of_format_1_loads(tmp_path):
    sample = Path(__file__).parents[2] / "formats/nexus/testdata/format-1.h5.gz"
    (path := tmp_path / "sample.h5").write_bytes(gzip.decompress(sample.read_bytes()))
    results = baton.load(path)
    lengths = {name: len(results.data_frame(name)) for name in results}
    with h5py.File(path) as file:
        assert lengths["frames"] == len(file["entry/frames/frame"]) and lengths["spots"] == len(file["entry/spots/x"])


def test_other_and_replaced_files_are_refused(small, tmp_path):
    with pytest.raises(baton.Error, match="holds no results"):
        baton.load(small)
    for name in "a.h5", "b.h5":
        baton.frames(small, no_spots=True, out=tmp_path / name, device="cpu").wait()
    results = baton.load(tmp_path / "a.h5")
    with pytest.raises(KeyError, match="no table 'spots', but frames, origins"):
        results["spots"]
    assert np.isnan([results["origins"][name] for name in ("distance", "beam_center_x")]).all()
    (tmp_path / "b.h5").replace(tmp_path / "a.h5")
    with pytest.raises(baton.Error, match="has been replaced"):
        results["frames"]
