"""Xvfb's pixels, read from the file that it draws in."""

import mmap
import re
import struct
from pathlib import Path


class Screen:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        # An XWD header, a colour table, and then rows of blue, green, red and a spare byte.
        header = struct.unpack_from(">20I", self._data)
        self.width, self.height, self._start = header[4], header[5], header[0] + 12 * header[19]

    def find(self, colour: str, top: int, bottom: int) -> list[tuple[int, int]]:
        """The points in these rows that have exactly this colour."""
        rows = self._data[self._start + top * self.width * 4 : self._start + bottom * self.width * 4]
        starts = (match.start() for match in re.finditer(re.escape(bytes.fromhex(colour[1:])[::-1]), rows))
        return [(at // 4 % self.width, top + at // 4 // self.width) for at in starts if at % 4 == 0]

    def close(self) -> None:
        self._data.close()
