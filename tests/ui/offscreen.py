"""A screen in memory, large enough for every view."""

import json
from pathlib import Path


def environment(scratch: Path, scale: int = 1) -> dict[str, str]:
    size = {"width": 1600 * scale, "height": 1100 * scale}
    screen = {"name": "one", "x": 0, "y": 0, "logicalDpi": 96, "logicalBaseDpi": 96} | size
    (scratch / "screen.json").write_text(json.dumps({"screens": [screen]}))
    return {"QT_QPA_PLATFORM": f"offscreen:configfile={scratch / 'screen.json'}", "QT_SCALE_FACTOR": str(scale)}
