"""Run Baton on detector frames, read its results, and drive its service."""

from ._errors import Error, Refused, UsageError
from ._results import Results, load
from ._run import Run, frames
from ._service import BAD, SATURATED, Event, NextSeries, Service
from ._types import (
    Counts,
    Crystal,
    Grid,
    Line,
    Loss,
    Position,
    Series,
    State,
    Status,
    Summary,
)

__all__ = [
    "BAD",
    "SATURATED",
    "Counts",
    "Crystal",
    "Error",
    "Event",
    "Grid",
    "Line",
    "Loss",
    "NextSeries",
    "Position",
    "Refused",
    "Results",
    "Run",
    "Series",
    "Service",
    "State",
    "Status",
    "Summary",
    "UsageError",
    "frames",
    "load",
]
