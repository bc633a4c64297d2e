import contextlib
import http.server
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import SPOTS, draw, write

import baton


def test_a_series_from_its_name_to_its_pixels(start, small):
    beamline = start()
    service = beamline.service
    assert service.state()["state"] == "waiting"
    assert list(service.results()) == []
    assert service.patch(spots={"hit_spots": np.int64(25)})["spots"]["hit_spots"] == 25
    events, planned = service.events(), service.next_series("lyso.h5", grid={"columns": 3})
    with pytest.raises(TimeoutError):
        planned.wait(0.05)
    with ThreadPoolExecutor() as pool:
        early = pool.submit(planned.wait, 60, early=True)
        beamline.play(small)
        series = planned.wait(60)
    assert series["state"] == "complete" and series["hits"] == 1
    assert series["crystals"][0]["centre_of_mass"] == [1.5, 1.5] and early.result()["crystals"] == series["crystals"]
    assert series == planned.wait(0) == service.wait("lyso") == service.series(series["id"])
    np.testing.assert_array_equal(baton.load(series["results"])["frames"]["spots"], np.array(SPOTS, float))

    lines = list(service.results())
    assert [line.get("spots") for line in lines] == SPOTS
    assert list(service.results(series["id"], 1, 3)) == lines[1:3]
    assert service.settings(lines[0]["settings"])["spots"]["hit_spots"] == 25
    assert len(service.frame(4)["spots"]) == 30
    np.testing.assert_array_equal(service.pixels(4), draw(30))
    np.testing.assert_array_equal(service.pixels(4, series["id"], bin=4), draw(30).reshape(16, 4, 24, 4).max(axis=(1, 3)))

    beamline.process.terminate()
    seen = list(events)
    assert [name for name, _ in seen if name != "state"] == ["start", *["result"] * 6, "summary", "end"]
    assert [data for name, data in seen if name == "result"] == lines
    assert seen[-1].data["state"] == "stopped"
    assert beamline.process.wait(60) == 130


def test_each_wait_gets_its_own_series_and_results_come_in_pages(start, tmp_path):
    beamline, blank = start(), write(tmp_path / "blank.h5", [0])
    for count in 3, 2500:
        planned = beamline.service.next_series()
        beamline.play(blank, f"--count={count}")
        assert planned.wait(60)["frames"]["ok"] == count
    assert [line["frame"] for line in beamline.service.results(start=7)] == list(range(7, 2500))


def test_the_end_of_the_service_ends_a_wait(start):
    beamline = start("--stay")
    events = beamline.service.events()
    beamline.process.kill()
    with pytest.raises(baton.Error, match="went away|no answer"):
        list(events)
    beamline.process.wait()
    with pytest.raises(baton.Error, match="no answer from http://127.0.0.1"):
        beamline.service.wait()


def test_a_run_that_has_stopped_ends_a_wait(start, small):
    beamline = start("--stay", "--series=1")
    beamline.play(small)
    with pytest.raises(baton.Error, match="stopped before the series: the input has ended"):
        beamline.service.wait(after=1, timeout=60)
    assert beamline.service.wait(timeout=0)["frames"]["total"] == 6


def test_refusals_have_their_detail(start, monkeypatch):
    beamline = start(BATON_TOKEN="open sesame")
    with pytest.raises(baton.Refused, match="BATON_TOKEN") as refusal:
        beamline.service.patch(spots={"hit_spots": 5})
    assert refusal.value.status == 401
    monkeypatch.setenv("BATON_TOKEN", "open sesame\n")
    service = beamline.service
    assert service.patch({"spots": {"hit_spots": 5}})["spots"]["hit_spots"] == 5
    assert service.patch(spots={"hit_spots": None})["spots"]["hit_spots"] == 16
    for request, status, detail in (
        (lambda: service.patch(spots={"hit_spots": -1}), 422, "hit_spots"),
        (lambda: service.next_series(grid={"columns": 0}), 422, "grid.columns"),
        (lambda: service.next_series(grid={"columns": 2, "direction": "columns"}), 422, "needs rows"),
        (lambda: service.pixels(0), 404, "frame"),
    ):
        with pytest.raises(baton.Refused, match=detail) as refusal:
            request()
        assert refusal.value.status == status
    assert "sesame" not in repr(service)


@contextlib.contextmanager
def stand_in(status, headers=(), body=b""):
    """Serves one answer, and lists the Authorization of each request."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            seen.append(self.headers["Authorization"])
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PATCH = answer

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def test_the_token_goes_only_with_changes_and_only_to_the_service(monkeypatch):
    with stand_in(200) as (elsewhere, strays), stand_in(307, [("Location", elsewhere)]) as (address, seen):
        monkeypatch.setenv("http_proxy", elsewhere)
        monkeypatch.setenv("no_proxy", "")
        service = baton.Service(address, token="secret")
        for request in service.state, service.patch:
            with pytest.raises(baton.Refused, match="redirect"):
                request()
    assert (seen, strays) == ([None, "Bearer secret"], [])


def test_answers_that_cannot_be_used():
    with stand_in(200, body=b'{"results":[{"frame":9}],"forgotten":true}') as (address, _), pytest.raises(baton.Error, match="before frame 9"):
        list(baton.Service(address).results(1))
    with stand_in(200, body=b"<html>") as (address, _), pytest.raises(baton.Error, match="does not answer as Baton does"):
        baton.Service(address).state()


def test_the_types_are_those_of_the_api(start):
    schemas = start().service.request("GET", "/openapi.json")["components"]["schemas"]
    for kind in baton.Grid, baton.Crystal, baton.Position, baton.Counts, baton.Loss, baton.Series, baton.State, baton.Status, baton.Summary:
        schema = schemas[kind.__name__]
        assert kind.__required_keys__ == set(schema["required"]), kind
        assert set(kind.__annotations__) == set(schema["properties"]) - {"$schema"}, kind


def test_the_example_centres_the_greater_crystal(start, tmp_path):
    # In steps of 0.02 mm from the middle of the grids: x, y, z, and the radius.
    crystals = [(-2.3, 1.2, -0.8, 2.4), (4, -2, 2, 1.3)]
    files = []
    for across in 1, 2:
        spots = []
        for row in range(8):
            for column in range(12)[:: -1 if row % 2 else 1]:
                depths = (max(0, c[3] ** 2 - (column - 5.5 - c[0]) ** 2 - (row - 3.5 - c[across]) ** 2) ** 0.5 for c in crystals)
                spots.append(int(20 * sum(depths)))
        files.append(write(tmp_path / f"grid{across}.h5", spots))
    beamline = start()
    command = [sys.executable, Path(__file__).parent.parent / "examples/centre.py", beamline.address, str(beamline.port), *files]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout
    motors = {name: float(position) for name, position in (word.split("=") for word in printed.split())}
    assert motors == pytest.approx({"x": -0.046, "y": 0.024, "z": -0.016}, abs=0.004)
    assert len(beamline.service.series(2)["crystals_3d"]) == 2
