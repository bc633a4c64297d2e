"""Drives the API that --http serves."""

import contextlib
import http.client
import json
import math
import os
import socket
import time
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast
from urllib.parse import urlencode, urlsplit

import numpy as np
from numpy.typing import NDArray

from ._errors import Error, Refused
from ._types import Grid, Line, Series, Status, Summary

BAD, SATURATED = -(2**31), 2**31 - 1
"""The values of a preprocessed pixel that is masked or in error, and of one that is saturated."""

# The service breaks a silence of its events every 15 seconds.
_LONGEST_SILENCE = 45.0


class Event(NamedTuple):
    """Its name is state, start, result, summary, end, settings or skipped."""

    name: str
    data: Any


@dataclass(frozen=True)
class NextSeries:
    """A series that has been given its name or grid, and may not have begun."""

    service: "Service"
    name: str | None
    after: int

    def wait(self, timeout: float | None = None, *, early: bool = False) -> Series:
        """Returns its summary, as Service.wait does."""
        return self.service.wait(self.name, after=self.after, timeout=timeout, early=early)


class Service:
    """A running Baton, at an address such as "http://beamline:8080", or at a port of this machine.

    The token is by default the environment's BATON_TOKEN. It goes only with changes, and only to that
    address: no proxy is used, and no redirect followed. Threads may share a Service.
    """

    def __init__(self, address: str | int, *, token: str | None = None, timeout: float = 30) -> None:
        text = f"127.0.0.1:{address}" if str(address).isdigit() else str(address)
        self._url = urlsplit(text if "://" in text else f"http://{text}")
        if self._url.scheme not in ("http", "https") or not self._url.hostname or "@" in self._url.netloc or self._url.port == 0:
            raise ValueError("the address must be a port, HOST:PORT or http://HOST:PORT")
        self._token = (os.environ.get("BATON_TOKEN", "") if token is None else token).strip()
        if not self._token.isprintable():
            raise ValueError("the token has a character that cannot be sent")
        self.timeout = timeout

    def __repr__(self) -> str:
        return f"baton.Service({self._url.geturl()!r})"

    def state(self) -> Status:
        return cast(Status, self.request("GET", "/state"))

    def summary(self, last: int | None = None) -> Summary:
        """Returns what --summary writes, or only so many of its latest series, notes and changes."""
        return cast(Summary, self.request("GET", "/summary", last=last))

    def series(self, id: int) -> Series:
        return cast(Series, self.request("GET", f"/series/{id:d}"))

    def settings(self, version: int | None = None) -> dict[str, Any]:
        """Returns the present settings, or those that a result names."""
        return dict(self.request("GET", "/settings" if version is None else f"/settings/{version:d}"))

    def patch(self, changes: Mapping[str, Any] | None = None, /, **nodes: Any) -> dict[str, Any]:
        """Changes settings between two frames, as in patch(spots={"hit_spots": 50}), and returns them all. None restores a default."""
        return dict(self.request("PATCH", "/settings", {**(changes or {}), **nodes}))

    def next_series(self, name: str | None = None, *, grid: Grid | None = None) -> NextSeries:
        """Gives the next series the name of its files and its grid. With neither, it takes back what was given.

        Call it before the detector starts. Give a name if an earlier series may still await analysis.
        """
        after = max((series["id"] for series in self.summary(last=1)["series"]), default=0)
        plan = self.request("PUT", "/next-series", _given({"name": name, "grid": grid}))
        return NextSeries(self, plan.get("name"), after)

    def wait(self, name: str | None = None, *, after: int = 0, timeout: float | None = None, early: bool = False) -> Series:
        """Returns the first series of that name, or of any, whose id is above after, once it has ended.

        It may have ended already. With early, it returns at the last frame, when files may still be open.
        After timeout seconds it raises TimeoutError.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        stem = name and name.removesuffix("_master.h5").removesuffix(".h5")
        # The list is read once the events have begun, so a series that ends at any time is in one or the other.
        with contextlib.closing(self._events(False, deadline)) as events:
            for count, (event, data) in enumerate(events):
                if count == 0 or event == "skipped":
                    for series in self.request("GET", "/series", name=name, after=after)["series"][:1]:
                        if series["state"] != "running" or early and series["frames"]["total"] == series.get("announced"):
                            return cast(Series, series)
                if (event == "end" or event == "summary" and early) and data["id"] > after and (not stem or data.get("name") == stem):
                    return cast(Series, data)
        raise Error(f"the run stopped before the series: {data['reason']}")

    def results(self, series: int | None = None, start: int = 0, stop: int | None = None) -> Iterator[Line]:
        """Gives the results so far of the frames from start up to but not including stop.

        The default series is the latest of a stream, and all of files. It raises if some are no longer held.
        """
        if series is None and (state := self.state())["live"]:
            if "latest_series" not in state:
                return
            series = state["latest_series"]  # another may begin between two pages
        page: dict[str, Any] = {"next": start}
        while "next" in page:
            page = self.request("GET", "/results", **{"series": series, "from": page["next"], "to": stop})
            if page.get("forgotten"):
                which = f"before frame {page['results'][0]['frame']}" if page["results"] else "of that range"
                raise Error(f"the service no longer holds the results {which}")
            yield from page["results"]

    def events(self, *, results: bool = True) -> Generator[Event, None, None]:
        """Gives the present state, and all that happens from this call on, until the run stops."""

        def begun() -> Generator[Event, None, None]:
            with contextlib.closing(self._events(results)) as events:
                state = next(events)
                yield state  # taken below, so that the service has begun when the call returns
                yield state
                yield from events

        events = begun()
        next(events)
        return events

    def frame(self, frame: int, series: int | None = None) -> dict[str, Any]:
        """Returns a frame's status, spots, predictions, rings, profile and regions."""
        return dict(self.request("GET", f"/frames/{frame:d}", series=series))

    def pixels(self, frame: int, series: int | None = None, *, bin: int = 1) -> NDArray[Any]:
        """Returns a preprocessed frame, or the greatest of each bin by bin pixels.

        It is int32, for which see BAD and SATURATED. A frame of floats is float32, with NaN and infinity for those.
        """
        return self._values(f"/frames/{frame:d}/pixels", series=series, bin=bin)

    def cake(self, frame: int, series: int | None = None, *, errors: bool = False) -> NDArray[np.float32]:
        """Returns a frame's intensities, or their errors, with a row for each sector. An empty cell is NaN."""
        return self._values(f"/frames/{frame:d}/cake", series=series, errors=str(errors).lower())

    def _values(self, path: str, **query: object) -> NDArray[Any]:
        with self._exchange("GET", path, None, query) as (response, _):
            shape = int(response.headers["Baton-Height"]), int(response.headers["Baton-Width"])
            kind = np.dtype(np.float32 if response.headers["Baton-Type"] == "float32" else np.int32)
            return np.frombuffer(response.read(), kind.newbyteorder("<")).reshape(shape).astype(kind)

    def request(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        """Returns the JSON of any route, whose path follows /api/v1."""
        with self._exchange(method, path, body, query) as (response, _):
            text = response.read()
        try:
            return json.loads(text)
        except ValueError:
            raise Error(f"{self._url.geturl()} does not answer as Baton does: {text[:100]!r}") from None

    def _events(self, results: bool, deadline: float = math.inf) -> Generator[Event, None, None]:
        with self._exchange("GET", "/events", None, {"results": str(results).lower()}) as (response, link):
            name, begun = "", False
            while (left := deadline - time.monotonic()) > 0 or not begun:
                if begun:  # the first event comes at once, whatever the deadline
                    link.settimeout(min(left, _LONGEST_SILENCE))
                try:
                    line = response.readline()
                except TimeoutError:
                    if time.monotonic() < deadline:
                        raise
                    break
                if not line.endswith(b"\n"):
                    raise Error(f"{self._url.geturl()} went away before its run had stopped")
                if line.startswith(b"event:"):
                    name = line.removeprefix(b"event:").strip().decode()
                elif line.startswith(b"data:"):
                    begun, data = True, json.loads(line.removeprefix(b"data:"))
                    yield Event(name, data)
                    if name == "state" and data["state"] == "stopped":
                        return
        raise TimeoutError("the series has not ended in time")

    @contextlib.contextmanager
    def _exchange(self, method: str, path: str, body: object, query: Mapping[str, object]) -> Iterator[tuple[http.client.HTTPResponse, socket.socket]]:
        """Uses http.client, which knows no proxy and follows no redirect."""
        target = f"{self._url.path.rstrip('/').removesuffix('/api/v1')}/api/v1{path}?{urlencode(_given(query))}"
        text = None if body is None else json.dumps(body, allow_nan=False, default=_plain).encode()
        headers = {"Content-Type": b"application/json"} if text else {}
        if self._token and method != "GET":
            headers["Authorization"] = f"Bearer {self._token}".encode()
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with contextlib.closing(kind(self._url.netloc, timeout=self.timeout)) as connection:
                connection.request(method, target, text, headers)
                link = connection.sock  # which the connection may pass on to the response
                with connection.getresponse() as response:
                    if response.status >= 300:
                        raise Refused(response.status, _detail(response))
                    yield response, link
        except (OSError, http.client.HTTPException) as error:
            raise Error(f"no answer from {self._url.geturl()}: {error}") from error


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def _plain(value: object) -> object:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} has no form in JSON")


def _detail(response: http.client.HTTPResponse) -> str:
    if "Location" in response.headers:
        return f"a redirect to {response.headers['Location']} is not followed"
    text = response.read(1 << 20)
    try:
        problem = json.loads(text)
        faults = [": ".join(fault[key] for key in ("location", "message") if key in fault) for fault in problem.get("errors") or []]
        return "; ".join([problem["detail"], *faults])
    except (ValueError, KeyError, AttributeError, TypeError):
        return text[:200].decode(errors="replace").strip() or response.reason
