"""Centres a crystal with two grid scans at right angles.

usage: centre.py SERVICE DETECTOR_PORT FIRST.h5 SECOND.h5

    baton frames tcp://127.0.0.1:31001 --http 8080 &
    python centre.py 8080 31001 first.h5 second.h5

`baton replay` stands in for the goniometer and the detector. Each file is a snake of 12 columns and 8 rows.
"""

import subprocess
import sys
import uuid
from collections.abc import Callable

import baton

STEP = 0.02  # mm


def centre(service: baton.Service, collect: Callable[[baton.Grid], object]) -> dict[str, float] | None:
    """Returns where the motors bring the greatest crystal into the beam, if there is one."""
    sample = f"pin_{uuid.uuid4().hex[:8]}"
    # The motors ride on the goniometer, which turns about x. So y crosses the beam at 0°, and z at 90°.
    for angle, across in (0, "y"), (90, "z"):
        grid: baton.Grid = {
            "columns": 12,
            "rows": 8,
            "snake": True,
            "origin": {"x": -5.5 * STEP, "y": 0, "z": 0, across: -3.5 * STEP},
            "column_step": {"x": STEP},
            "row_step": {across: STEP},
            "angle": angle,
            "sample": sample,
        }
        planned = service.next_series(f"{sample}_{angle}", grid=grid)
        collect(grid)
        series = planned.wait(timeout=60)
        for warning in series["warnings"]:
            print(f"at {angle}°: {warning}", file=sys.stderr)
    crystals = series.get("crystals_3d")
    return crystals[0]["motors"] if crystals else None


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    address, port, *files = sys.argv[1:]
    motors = centre(baton.Service(address), lambda _: subprocess.run(["baton", "replay", files.pop(0), "--bind", port], check=True))
    if motors is None:
        sys.exit("no crystal shows in both grids")
    print(*(f"{name}={position:.4f}" for name, position in motors.items()))
