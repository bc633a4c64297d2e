import functools
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import SPOTS, draw, write

import baton


def test_damaged_frames_are_results(small):
    run = baton.frames(small, spots=True, hit_spots=25, device="cpu", checksum=False, sum=None)
    with pytest.raises(baton.Error, match="no summary"):
        _ = run.summary
    lines = list(run)
    assert [line.get("spots") for line in lines] == SPOTS
    assert [line["frame"] for line in lines if line.get("hit")] == [4]
    assert lines[2]["status"] == "damaged" and lines[2]["cause"]
    assert run.summary["frames"] == {"total": 6, "ok": 5, "damaged": 1, "missing": 0, "failed": 0}
    assert not run.summary["partial"] and "1 damaged" in run.log
    with pytest.raises(baton.Error, match="only once"):
        list(run)


@pytest.mark.parametrize("frames", [range(3, 5), (3, 5), "3:5", np.array([3, 5])])
@pytest.mark.parametrize("region", [{"a": "box:0,0,9,9", "b": "box:0,0,2,3"}, ["a=box:0,0,9,9", "b=box:0,0,2,3"]])
def test_keywords_become_flags(small, frames, region):
    lines = list(baton.frames(small, frames=frames, region=region, beam=(1.5, 2), device=["cpu"]))
    assert [line["frame"] for line in lines] == [3, 4]
    assert {region["name"]: region["sum"] for region in lines[0]["regions"]} == {"a": draw(3)[:9, :9].sum(), "b": 6}


def test_names_reach_baton_as_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = baton.frames(write(Path("-a $b;.h5"), [0, 20, 0, 0]), grid=2, summary="-s 1.json", device="cpu").wait()
    assert summary["series"][0]["crystals"][0]["centre_of_mass"] == [1.5, 0.5]
    assert summary == json.loads(Path("-s 1.json").read_text())
    run = baton.frames("absent.h5", summary="-s 1.json")
    with pytest.raises(baton.Error, match="absent.h5"):
        run.wait()
    with pytest.raises(baton.Error, match="no summary"):  # not that of the run before
        _ = run.summary


def test_errors_have_batons_message(small, tmp_path):
    with pytest.raises(baton.UsageError, match="^unknown flag --hit-spot"):
        list(baton.frames(small, hit_spot=3))
    with pytest.raises(baton.Error, match="cannot start .*nothing"):
        list(baton.frames(small, executable=tmp_path / "nothing"))


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """Starts runs whose lines are far more than a pipe holds, so that Baton cannot end before the loop does."""
    path = write(tmp_path_factory.mktemp("frames") / "long.h5", [0, None, *[0] * 998])
    return functools.partial(baton.frames, path, region=[f"box:0,0,9,{height}" for height in range(1, 60)], device="cpu")


def test_a_failure_is_told_from_a_damaged_frame_though_both_give_status_1(long, tmp_path):
    (folder := tmp_path / "reports").mkdir()
    with pytest.raises(baton.Error, match="run.html"):
        for line in long(report=folder / "run.html"):
            if line["frame"] == 0:
                shutil.rmtree(folder)
    assert line["frame"] == 999


def test_leaving_the_loop_ends_baton_and_finishes_its_files(long, tmp_path):
    run = long(out=tmp_path / "out.h5")
    for line in run:
        if line["frame"] == 2:
            break
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
    assert run.summary["partial"]
    assert 3 <= len(baton.load(tmp_path / "out.h5")["frames"]["frame"]) < 1000


def test_a_talkative_process_that_is_killed_within_a_line(tmp_path):
    fake = tmp_path / "fake"
    fake.write_text(f"""#!{sys.executable}
import os
os.write(2, b"notice\\n" * 200000)
os.write(1, b'{{"frame":0}}\\n{{"end_of_series":true}}\\n{{"fra')
os.kill(os.getpid(), 9)
""")
    fake.chmod(0o700)
    run, lines = baton.frames("any", executable=fake), []
    with pytest.raises(baton.Error, match="signal 9"):
        lines.extend(run)
    assert (lines, run.series_results) == ([{"frame": 0}], [{"end_of_series": True}])
