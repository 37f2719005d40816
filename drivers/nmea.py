"""From a receiver's bytes to the few NMEA sentences that matter."""

import math
import re
from typing import Any, NamedTuple

from pynmeagps import NMEAMessageError, NMEAParseError, NMEAReader, NMEATypeError

from drivers.samples import Quality

SCAN_BYTES = 4096  # a call; 921600 baud brings a quarter of that in a tick
MAX_SENTENCE_BYTES = 256  # the standard's 82 is too few for a high-precision GGA

# A talker that starts with P is proprietary: $PGRMC is no RMC. The body excludes $ and *, so
# that a sentence cut short never swallows the next. Only a void RMC says anything new.
SENTENCE = re.compile(
    rb"\$[A-OQ-Z][A-Z0-9](?:GGA|RMC(?=,[0-9.]{0,16},V,)|GST|HDT|THS),"
    rb"[ -#%%-)+-~]{0,%d}\*[0-9A-Fa-f]{2}" % (MAX_SENTENCE_BYTES - len("$GNGGA,*00"))
)
TIME_OF_DAY = re.compile(r"([01]\d|2[0-3])([0-5]\d)((?:[0-5]\d|60)(?:\.\d*)?)")
QUALITIES = {quality.value: quality for quality in Quality}


class Geodetic(NamedTuple):
    latitude_rad: float
    longitude_rad: float
    height_m: float  # above the ellipsoid


class Position(NamedTuple):
    """GGA. There is a place, and a time, exactly when the quality is not NONE."""

    utc_s: float | None = None  # since midnight
    place: Geodetic | None = None
    quality: Quality = Quality.NONE
    correction_age_s: float = 0.0


class Void(NamedTuple):
    """An RMC that disowns its epoch."""

    utc_s: float | None


class Accuracy(NamedTuple):
    """GST."""

    utc_s: float | None
    sigma_m: float  # along the worse of north and east


class Heading(NamedTuple):
    """HDT or THS."""

    heading_rad: float | None  # clockwise from true north; None unless it was measured
    has_status: bool


Sentence = Position | Void | Accuracy | Heading


class Scanner:
    """Finds sentences among other sentences, binary frames and junk, a little at a time."""

    def __init__(self) -> None:
        self._data = b""
        self._offset = 0
        self.exhausted = True

    def feed(self, data: bytes) -> None:
        if data:
            self._data = self._data[self._offset :] + data
            self._offset = 0
            self.exhausted = False

    def scan(self) -> bytes | None:
        """The next sentence of a kind in use, if the next few kilobytes hold one."""
        end = min(self._offset + SCAN_BYTES, len(self._data))
        if match := SENTENCE.search(self._data, self._offset, end):
            self._offset = match.end()
            return match[0]
        self._offset = max(self._offset, end - MAX_SENTENCE_BYTES)
        self.exhausted = end == len(self._data)
        return None


def decode(text: bytes) -> Sentence | None:
    """None for a bad checksum or a malformed field."""
    try:
        message = NMEAReader.parse(text)
    except (NMEAMessageError, NMEAParseError, NMEATypeError):
        return None
    if message is None:
        return None
    match message.msgID:
        case "GGA":
            return _position(message)
        case "RMC":
            return Void(_utc_s(message))
        case "GST":
            north_m = _number(message, "stdLat", 0.0, 1e7)
            east_m = _number(message, "stdLong", 0.0, 1e7)
            return Accuracy(_utc_s(message), max(north_m, east_m)) if north_m and east_m else None
        case "HDT":
            return Heading(_heading_rad(message, "headingT"), has_status=False)
        case _:
            measured = getattr(message, "mi", "") == "A"
            return Heading(_heading_rad(message, "headt") if measured else None, has_status=True)


def _number(message: Any, name: str, least: float, most: float) -> float | None:
    """An empty field reads as "", and a short sentence lacks the attribute."""
    value = getattr(message, name, None)
    return value if isinstance(value, float) and least <= value <= most else None


def _utc_s(message: Any) -> float | None:
    # From the text, since the library's datetime.time has no 23:59:60.
    if match := TIME_OF_DAY.fullmatch(message.payload[0]):
        return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3])
    return None


def _heading_rad(message: Any, name: str) -> float | None:
    heading_deg = _number(message, name, 0.0, 360.0)
    return None if heading_deg is None else math.radians(heading_deg)


def _position(message: Any) -> Position:
    quality = QUALITIES.get(getattr(message, "quality", 0), Quality.NONE)
    utc_s, place = _utc_s(message), _place(message)
    if quality == Quality.NONE or utc_s is None or place is None:
        return Position()
    return Position(utc_s, place, quality, _number(message, "diffAge", 0.0, 1e9) or 0.0)


def _place(message: Any) -> Geodetic | None:
    latitude_deg = _number(message, "lat", -90.0, 90.0)
    longitude_deg = _number(message, "lon", -180.0, 180.0)
    altitude_m = _number(message, "alt", -1e5, 1e5)
    if latitude_deg is None or longitude_deg is None or altitude_m is None:
        return None
    if message.NS not in ("N", "S") or message.EW not in ("E", "W"):
        return None
    geoid_m = _number(message, "sep", -200.0, 200.0) or 0.0
    return Geodetic(math.radians(latitude_deg), math.radians(longitude_deg), altitude_m + geoid_m)
