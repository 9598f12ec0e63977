"""Great-circle distances, and telling the latitude from the longitude."""

import re
from itertools import zip_longest

import numpy as np
from scipy.spatial.distance import cdist

from mvformula.arrays import Floats
from mvformula.data.levels import half_width
from mvformula.errors import DataError

EARTH_RADIUS_KM = 6371.0088
_LATITUDE = re.compile(r"\b(lats?|latdd|ido)\b|latitud|breite|[緯纬]|위도|북위|남위")
_LONGITUDE = re.compile(
    r"\b(lons?|lng|lgt|longs?|longi|long?dd|keido)\b|longitud|länge|[経經经]度|[東西][経經]|경도|동경|서경"
)
_STEMS = re.compile("lat"), re.compile("lon|lng")
_COMPASS = re.compile(r"\b[ns]\b|north|south"), re.compile(r"\b[ew]\b|east|west")
_AXES = re.compile(r"\by\b|\byco+r"), re.compile(r"\bx\b|\bxco+r")


def _words(name: str) -> str:
    """Put spaces between the words of `startLat`, `LAT_1` and the like."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]|(?<=[ -~])(?=[^ -ɏ])|(?<=[^ -ɏ])(?=[ -~])", " ", half_width(name)).lower()


def _telling(words: list[str]) -> list[str]:
    """Reduce names that differ in one letter, as `xcoord` and `ycoord` do, to those letters."""
    differing = [[a, b] for a, b in zip_longest(*words, fillvalue="") if a != b]
    return differing[0] if len(differing) == 1 else words


def _lead(words: list[str], latitude: re.Pattern[str], longitude: re.Pattern[str]) -> int:
    """Score how far the first name, rather than the second, reads as a latitude: 2 if both say so, 1 if one does."""
    first, second = (np.sign(len(latitude.findall(each)) - len(longitude.findall(each))) for each in words)
    return int(first - second)


def latitude_first(names: list[str], degrees: Floats) -> list[int]:
    """Order two columns by their names, or failing that by their ranges; else they stay as written."""
    words = [_words(name) for name in names]
    first, second = (bool(_LATITUDE.search(each)) - bool(_LONGITUDE.search(each)) for each in words)
    if first == second != 0:
        kind = "latitudes" if first > 0 else "longitudes"
        raise DataError(f"'{names[0]}' and '{names[1]}' are both named as {kind}. Give one of each: '~ lat + lon'.")
    if first != second:
        return [0, 1] if first > second else [1, 0]
    # Part of a word, or one letter, may be chance, so it decides only if both names agree.
    stems, compass, axes = _lead(words, *_STEMS), _lead(_telling(words), *_COMPASS), _lead(_telling(words), *_AXES)
    for lead in (stems, compass):
        if abs(lead) == 2:
            return [0, 1] if lead > 0 else [1, 0]
    beyond = np.abs(degrees).max(axis=0) > 90
    # x is east on most maps but north in surveying, so it never decides.
    if not beyond.any() and (axes == -2 or stems < 0):
        raise DataError(
            f"The latitude comes first, but '{names[0]}' before '{names[1]}' usually means the longitude first, and "
            "the values fit either. Name the columns 'lat' and 'lon'."
        )
    return [1, 0] if beyond[0] and not beyond[1] else [0, 1]


def check_degrees(names: list[str], degrees: Floats) -> None:
    """Refuse a latitude and a longitude that are nowhere on the globe."""
    for name, values, kind, limit in zip(names, degrees.T, ("latitude", "longitude"), (90, 360), strict=True):
        if len(outside := values[np.abs(values) > limit]):
            raise DataError(
                f"'{name}' is the {kind}, so it must lie from -{limit} to {limit} degrees, but it has {outside[0]:g}. "
                "Check for swapped columns, codes for missing values, and projected coordinates."
            )


def great_circles(first: Floats, second: Floats) -> Floats:
    """Return the km from each of the first places to each of the second; a place is a latitude and a longitude."""
    chords = cdist(on_unit_sphere(first), on_unit_sphere(second))
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chords / 2, 1))


def on_unit_sphere(degrees: Floats) -> Floats:
    """Turn latitudes and longitudes into points in space."""
    latitude, longitude = np.radians(degrees).T
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
