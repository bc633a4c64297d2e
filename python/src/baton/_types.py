"""Baton's JSON, which /api/v1/openapi.json describes in full. A key whose figure is unknown is absent."""

from typing import Any, Literal, TypedDict

# A frame's results, as --json prints them. The keys depend on the analysis.
Line = dict[str, Any]


class _Grid(TypedDict):
    columns: int


class Grid(_Grid, total=False):
    """Where the frames of a scan are taken. The origin is at the centre of the first cell."""

    rows: int
    direction: Literal["rows", "columns"]
    snake: bool
    origin: dict[str, float]
    column_step: dict[str, float]
    row_step: dict[str, float]
    angle: float
    sample: str


class _Placed(TypedDict, total=False):
    motors: dict[str, float]


class Crystal(_Placed):
    """A connected group of hits. Pairs are a column and a row, and the first cell's centre is [0.5, 0.5]."""

    centre_of_mass: list[float]
    bounding_box: list[list[int]]
    best_cell: list[int]
    best_frame: int
    best_spots: int
    total: int
    cells: int


class Position(_Placed):
    """A crystal that two grids at right angles both show."""

    centre_of_mass: list[float]
    crystals: list[int]
    total: int


class Counts(TypedDict):
    total: int
    ok: int
    damaged: int
    missing: int
    failed: int


class Loss(TypedDict):
    first_frame: int
    last_frame: int
    status: Literal["damaged", "missing", "failed"]
    cause: str


class _Series(TypedDict):
    id: int
    state: Literal["running", "complete", "partial"]
    started: str
    first_frame: int
    last_frame: int
    frames: Counts
    lost: list[Loss]
    settings: list[int]
    warnings: list[str]


class Series(_Series, total=False):
    """One channel of a stream's series, of a master, or of a run of image files."""

    series: int
    series_unique_id: str
    channel: str
    file: str
    name: str
    results: str
    ended: str
    announced: int
    hits: int
    indexed: int
    best_frame: int
    hot_pixels: list[dict[str, int]]
    grid: Grid
    crystals: list[Crystal]
    paired_with: int
    crystals_3d: list[Position]


class _State(TypedDict, total=False):
    latest_series: int


class State(_State):
    state: Literal["waiting", "running", "stopped"]
    reason: str
    since: str
    partial: bool
    input: str
    live: bool
    settings: int
    warnings: list[str]


class Status(State):
    """The state of a service, with what is needed to change it."""

    root: str
    changes: Literal["open", "token", "closed"]


class Summary(State):
    version: int
    frames: Counts
    series: list[Series]
    history: list[dict[str, Any]]
    changes: list[dict[str, Any]]
