"""Reads the file that --out writes."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import h5py
import numpy as np
from numpy.typing import NDArray

from ._errors import Error

if TYPE_CHECKING:
    import pandas

Table = dict[str, NDArray[Any]]

# Until they are handed out, columns are masked arrays. They keep their type, which a data frame can use.
_Columns = dict[str, Any]

# What stands for an unknown figure in the results of any node.
_BLANKS = {"int64": -(2**63), "uint64": 2**64 - 1, "int8": -1}

# The data sets of a profile and a cake that have no row for each frame.
_AXES = ("q", "two_theta", "d", "r", "azimuth")


def load(path: str | os.PathLike[str]) -> "Results":
    """Returns the tables of a results file, or of a master of kept frames. One that is still being written gives its frames so far."""
    return Results(path)


class Results(Mapping[str, Table]):
    """Tables by name, each a dict of arrays with a row for each frame or record. They are read when first asked for.

    A column that can be unknown is of floats, with NaN there. That holds for true and false too, which are 1 and 0.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        self._tables: dict[str, Table] = {}
        with h5py.File(self.path) as file:
            if "entry/frames/status" not in file:
                raise Error(f"{self.path} holds no results of Baton")
            if (version := file.attrs.get("baton_format", 1)) != 1:
                raise Error(f"{self.path} has format {version}, and this package reads 1")
            entry, self._identity = file["entry"], _identity(file)
            self._rows = len(entry["frames/status"])
            self._names = [name for name in ("frames", "spots", "profile", "cake", "regions", "origins", "series", "spots_3d") if name in entry]
            # Each list's group, and the table that owns it.
            self._lists: dict[str, tuple[str, str]] = {}
            for owner, group, prefix in ("frames", "results", ""), ("series", "series/results", "series."):
                for place in _places(entry.get(group)):
                    if place.endswith(".first") and (records := place.removesuffix(".first")) in entry[group]:
                        self._lists[prefix + _name(records)] = f"{group}/{records}", owner

    def __iter__(self) -> Iterator[str]:
        return iter([*self._names, *self._lists])

    def __len__(self) -> int:
        return len(self._names) + len(self._lists)

    def __contains__(self, name: object) -> bool:
        return name in self._names or name in self._lists

    def __repr__(self) -> str:
        return f"<baton.Results of {self._rows} frames in {self.path}: {', '.join(self)}>"

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = {key: _filled(column) for key, column in self._read(name).items()}
        return self._tables[name]

    def data_frame(self, name: str = "frames") -> "pandas.DataFrame":
        """Returns a table with pandas's own missing values. An array's elements get a column each, as in hkl_0.

        Of the profile it returns the means, with a row for each frame and a column for each bin.
        """
        import pandas

        if name == "profile":
            profile = self[name]
            axis = next(name for name in _AXES if name in profile)
            return pandas.DataFrame(profile["mean"], pandas.Index(profile["frame"], name="frame"), pandas.Index(profile[axis], name=axis))
        if name == "cake":
            raise KeyError("a cake has three dimensions, so it makes no data frame: take one frame's with cake(row)")
        flat: dict[str, Any] = {}
        for key, column in self._read(name).items():
            for place in np.ndindex(column.shape[1:]):
                part = column[(slice(None), *place)]
                if isinstance(part, np.ma.MaskedArray) and part.dtype.kind in "biu":
                    kind = pandas.arrays.BooleanArray if part.dtype.kind == "b" else pandas.arrays.IntegerArray
                    part = kind(part.data, np.array(part.mask))
                flat["_".join([key, *map(str, place)])] = _filled(part)
        return pandas.DataFrame(flat)

    def image(self, row: int) -> NDArray[np.int32]:
        """Returns the preprocessed pixels of a row of frames, if --out-frames stored them."""
        with self._open() as file:
            if "entry/frames/image" not in file or (image := file["entry/frames/image"][range(self._rows)[row]]) < 0:
                raise KeyError(f"{self.path} has no image for row {row}: --out-frames stores them")
            return np.asarray(file["entry/data/data"][image], np.int32)

    def cake(self, row: int) -> Table:
        """Returns the cake of one row of frames, with its axes. The table of that name reads those of all frames at once."""
        if "cake" not in self:
            raise KeyError(f"{self.path} has no cake: --cake makes one")
        with self._open() as file:
            return _cake(file["entry"], range(self._rows)[row])

    def _open(self) -> h5py.File:
        file = h5py.File(self.path)
        if _identity(file) != self._identity:
            file.close()
            raise Error(f"{self.path} has been replaced since it was loaded")
        return file

    def _read(self, name: str) -> _Columns:
        if name not in self:
            raise KeyError(f"{self.path} has no table {name!r}, but {', '.join(self)}")
        with self._open() as file:
            entry, rows = file["entry"], slice(self._rows)
            if name in self._lists:
                return _records(entry, rows, *self._lists[name])
            readers = {"frames": _frames, "spots": _spots, "profile": _profile, "cake": _cake, "regions": _regions, "origins": _origins}
            return readers[name](entry, rows) if name in readers else _described(entry[name], slice(None))


def _identity(file: h5py.File) -> tuple[int, object]:
    return os.stat(file.filename).st_ino, file["entry/start_time"][()] if "entry/start_time" in file else None


def _name(place: str) -> str:
    return unquote(place.replace("/", "."))


def _places(group: h5py.Group | None) -> Iterator[str]:
    """Lists the data sets below a group, but for those of lists."""
    if group is None:
        return
    for name, item in group.items():
        if isinstance(item, h5py.Dataset):
            yield name
        elif f"{name}.first" not in group:
            yield from (f"{name}/{place}" for place in _places(item))


def _values(data: h5py.Dataset, rows: slice) -> Any:
    return (data.asstr(errors="surrogateescape") if h5py.check_string_dtype(data.dtype) else data)[rows]


def _plain(group: h5py.Group, rows: slice) -> _Columns:
    return {_name(place): _values(group[place], rows) for place in _places(group)}


def _unknown(column: Any, where: Any) -> Any:
    """Masks elements, or whole rows."""
    where = np.broadcast_to(np.reshape(where, np.shape(where) + (1,) * (column.ndim - np.ndim(where))), column.shape)
    masked = column.view(np.ma.MaskedArray)
    masked.mask = where
    return masked


def _filled(column: Any) -> Any:
    return np.where(column.mask, np.nan, column.data) if isinstance(column, np.ma.MaskedArray) else column


def _described(group: h5py.Group, rows: slice, *, always: bool = False) -> _Columns:
    """Reads results that a node declared. A list gives its length. Unless always, whole numbers that are all known stay so."""
    columns = {}
    for place in _places(group):
        if place.endswith((".first", ".skipped")):
            continue
        values = _values(group[place], rows)
        blank = -1 if place.endswith(".count") else _BLANKS.get(values.dtype.name)
        unknown = np.zeros(0, bool) if blank is None else values == blank
        if values.dtype == np.int8:
            values = values.astype(bool)
        name = _name(place.removesuffix(".count").removeprefix("results/" if group.name == "/entry/series" else ""))
        columns[name] = _unknown(values, unknown) if blank is not None and (always or unknown.any()) else values
    return columns


def _frames(entry: h5py.Group, rows: slice) -> _Columns:
    stored = _plain(entry["frames"], rows)
    columns = {name: stored.pop(name) for name in ("frame", "status", "cause")}
    origins = _plain(entry["origins"], slice(None))
    columns |= {name: origins[name][stored["origin"]] for name in ("file", "series", "channel") if any(origins[name])}
    unsearched = columns["status"] != "ok"  # the file has zeros for these
    if "results/spots.skipped" in entry:
        unsearched |= entry["results/spots.skipped"][rows] == 1
    for name, column in stored.items():
        if name in ("spots", "strong", "hit"):
            columns[name] = _unknown(column.astype(bool) if name == "hit" else column, unsearched)
        elif name in ("masked", "error", "saturated", "valid", "image"):
            columns[name] = _unknown(column, column < 0)
        elif name != "first_spot":
            columns[name] = column
    if "shots" in entry:
        columns |= _plain(entry["shots"], rows)
    if "results" in entry:
        columns |= _described(entry["results"], rows, always=True)
    return columns


def _owners(entry: h5py.Group, owner: str, counts: NDArray[Any]) -> _Columns:
    """Says whose each record of a list is. A field of the same name takes the place of these."""
    row = np.repeat(np.arange(len(counts)), np.maximum(counts, 0))
    return {"row": row, "frame": entry["frames/frame"][: len(counts)][row]} if owner == "frames" else {"row": row}


def _records(entry: h5py.Group, rows: slice, group: str, owner: str) -> _Columns:
    owners = _owners(entry, owner, entry[f"{group}.count"][rows if owner == "frames" else slice(None)])
    return owners | _described(entry[group], slice(len(owners["row"])))


def _spots(entry: h5py.Group, rows: slice) -> _Columns:
    owners = _owners(entry, "frames", entry["frames/spots"][rows])
    return owners | _plain(entry["spots"], slice(len(owners["row"])))


def _profile(entry: h5py.Group, rows: slice) -> _Columns:
    group = entry["profile"]
    absent = ~(group["min"][rows] < group["max"][rows])
    columns = {name: data[()] if name in _AXES else _unknown(data[rows], absent) for name, data in group.items() if name != "mean_errors"}
    return {"frame": entry["frames/frame"][rows]} | columns


def _cake(entry: h5py.Group, rows: slice | int) -> _Columns:
    columns = {name: data[()] if name in _AXES else data[rows] for name, data in entry["cake"].items() if name != "mean_errors"}
    return {"frame": entry["frames/frame"][rows]} | columns


def _regions(entry: h5py.Group, rows: slice) -> _Columns:
    stored = {name: data[rows] for name, data in entry["regions"].items() if name != "name"}
    columns = {"frame": entry["frames/frame"][rows]}
    for i, region in enumerate(_values(entry["regions/name"], slice(None))):
        for name, figures in stored.items():
            pixels = stored["count"][:, i] + stored["saturated"][:, i]
            columns[f"{region}.{name}"] = _unknown(figures[:, i], pixels <= 0 if name == "max" else pixels < 0)
    return columns


def _origins(entry: h5py.Group, _: slice) -> _Columns:
    columns = _plain(entry["origins"], slice(None))
    no_beam = (columns["beam_center_x"] == 0) & (columns["beam_center_y"] == 0) & np.isnan(columns["distance"])
    unknown = {"beam_center_x": no_beam, "beam_center_y": no_beam, "limit": columns["limit"] == 0}
    return columns | {name: _unknown(columns[name], where) for name, where in unknown.items()}
