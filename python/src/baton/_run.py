"""Runs the frames command."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path

import numpy as np

from ._errors import Error, UsageError
from ._types import Line, Summary

# These flags may be repeated, and those take A:B. All others separate their values by commas.
_REPEATED, _RANGES = {"region", "add-mask", "profile-out"}, {"frames", "range", "azimuth"}

# How many seconds Baton gets to finish its files once it is told to stop.
_GRACE = 60


def frames(*inputs: str | os.PathLike[str], executable: str | os.PathLike[str] = "baton", **flags: object) -> "Run":
    """Returns a run of `baton frames`, which starts when it is iterated over or waited for.

    Keywords are flags: hit_spots=20 is --hit-spots=20, spots=True is --spots, and None or False is no flag.
    The summary has hits with spots=True, and crystals for a grid scan.
    """
    summary = flags.pop("summary", None)
    words = [word for name, value in flags.items() for word in _flag(name.replace("_", "-"), value)]
    return Run([os.fspath(executable), "frames", "--json", *words], [os.fspath(path) for path in inputs], _text(summary) if summary else None)


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, (os.PathLike, bytes)) else str(value)


def _flag(name: str, value: object) -> list[str]:
    if value is None or isinstance(value, (bool, np.bool_)):
        return [f"--{name}"] if value else []
    if isinstance(value, range) and value.step == 1:
        value = (value.start, value.stop)
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        value = [value]
    parts = ["" if part is None else _text(part) for part in value]
    if name in _REPEATED:
        return [f"--{name}={part}" for part in parts]
    return [f"--{name}={(':' if name in _RANGES else ',').join(parts)}"]


class Run:
    """The results of a run, one for each frame and in order. Leaving the loop stops Baton, which finishes its files."""

    def __init__(self, command: list[str], inputs: list[str], summary: str | None) -> None:
        self._command, self._inputs, self._summary_path = command, inputs, summary
        self._started = False
        self._summary: Summary | None = None
        self.series_results: list[Line] = []
        """The lines that modules give at the end of a series."""
        self.log = ""
        """What Baton wrote on stderr, once it has ended."""

    @property
    def summary(self) -> Summary:
        """What --summary writes. It is there once the loop has ended or been left."""
        if self._summary is None:
            raise Error("there is no summary until the run has processed frames and ended")
        return self._summary

    def wait(self) -> Summary:
        """Runs to the end, for the sake of the files and the summary."""
        if not self._started:
            for _ in self:
                pass
        return self.summary

    def __iter__(self) -> Generator[Line, None, None]:
        if self._started:
            raise Error("a run gives its results only once")
        self._started = True
        # Stderr is a file, so Baton never waits for it to be read.
        with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w+", encoding="utf-8", errors="replace") as log:
            summary = Path(self._summary_path or Path(folder, "summary.json"))
            earlier = _identity(summary)
            process = self._start(summary, log.fileno())
            assert process.stdout is not None
            try:
                for text in process.stdout:
                    if text.endswith(b"\n"):  # else Baton was killed within a line, as its status will say
                        line = json.loads(text)
                        if line.get("end_of_series"):
                            self.series_results.append(line)
                        else:
                            yield line
                process.wait()
            finally:
                _stop(process)
                log.seek(0)
                self.log = log.read()
                if _identity(summary) != earlier:
                    self._summary = json.loads(summary.read_bytes())
        _check(process.returncode, self.log)

    def _start(self, summary: Path, log: int) -> "subprocess.Popen[bytes]":
        command = [*self._command, f"--summary={summary}", "--", *self._inputs]
        try:
            # In a session of its own, since a terminal's Ctrl-C and our signal would be two, which end Baton at once.
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, start_new_session=True)
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error.strerror}. Put Baton on the PATH, or give executable=") from error


def _identity(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:
        try:
            process.terminate()
            process.communicate(timeout=_GRACE)
        except subprocess.TimeoutExpired:
            pass
        finally:
            process.kill()


def _check(status: int, log: str) -> None:
    """Raises unless all went well, or only frames were lost. Baton's error, if it has one, follows its summary."""
    *before, tail = re.split(r"^frames +\d", log, flags=re.MULTILINE)
    *notices, message = re.split(r"^baton: ", tail, flags=re.MULTILINE)
    if status == 0 or status == 1 and before and not notices:
        return
    if status == 2 and notices:
        raise UsageError(message.strip())
    if status in (1, 130) and notices:
        raise Error(message.strip())
    raise Error(f"Baton ended with {f'signal {-status}' if status < 0 else f'status {status}'}\n{log[-2000:]}".strip())
