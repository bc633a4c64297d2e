"""Generated frames, and real services. Baton must be on the PATH."""

import contextlib
import os
import re
import socket
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest

import baton

HEIGHT, WIDTH = 64, 96
PLACES = list(product(range(6, HEIGHT - 4, 10), range(6, WIDTH - 4, 10)))
GEOMETRY = {"wavelength": 1, "distance": "100mm", "pixel_size": "75um", "beam": (48, 32)}

# The spots of each frame of the file `small`. None is a damaged frame.
SPOTS = [0, 20, None, 3, 30, 0]


def draw(spots: int) -> np.ndarray:
    """Returns a background of 1, with spots of 2 by 2 pixels of 500."""
    pixels = np.ones((HEIGHT, WIDTH), np.uint16)
    for row, column in PLACES[:spots]:
        pixels[row : row + 2, column : column + 2] = 500
    return pixels


def write(path: Path, spots: Sequence[int | None]) -> Path:
    with h5py.File(path, "w") as file:
        data = file.create_dataset("entry/data/data", (len(spots), HEIGHT, WIDTH), np.uint16, chunks=(1, HEIGHT, WIDTH), compression="gzip")
        for frame, count in enumerate(spots):
            if count is None:
                data.id.write_direct_chunk((frame, 0, 0), b"this is not gzip")
            else:
                data[frame] = draw(count)
    return path


@pytest.fixture(scope="session")
def small(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write(tmp_path_factory.mktemp("frames") / "small.h5", SPOTS)


@pytest.fixture(autouse=True)
def no_token(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("BATON_TOKEN", raising=False)


@dataclass
class Beamline:
    """A service, and the port at which it waits for a detector."""

    process: "subprocess.Popen[str]"
    address: str
    port: int

    @property
    def service(self) -> baton.Service:
        return baton.Service(self.address)

    def play(self, path: Path, *flags: str) -> None:
        ended = subprocess.run(["baton", "replay", path, "--bind", str(self.port), *flags], capture_output=True, text=True, timeout=60, check=False)
        assert "sent" in ended.stderr, ended.stderr


@pytest.fixture
def start(tmp_path: Path) -> Iterator[Callable[..., Beamline]]:
    with contextlib.ExitStack() as stack:

        def start(*flags: str, **environment: str) -> Beamline:
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            command = ["baton", "frames", f"tcp://127.0.0.1:{port}", "--http=0", f"--root={tmp_path}", "--device=cpu", *flags]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=os.environ | environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            said = ""
            for line in process.stderr or ():
                said += line
                if address := re.search(r"http://\S+", line):
                    return Beamline(process, address[0], port)
            pytest.fail(said)

        yield start
