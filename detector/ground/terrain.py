"""A terrain model: heights above the sea, on a grid of latitude and longitude."""

import io
import math
import warnings
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from base.errors import BadRequest
from detector.boxes import Floats

MARGIN_M = 3000.0
MAX_CELLS = 2048
METRES_A_DEGREE = 111_320
HEIGHTS_M = -500, 9000
_FOOT_M = 0.3048


@dataclass(frozen=True)
class Terrain:
    """`heights` run north to south and west to east, within `bounds`: west, south, east and north. NaN is unknown.

    `take_off_m` is the take-off point's height, if the user gave it.
    """

    heights: NDArray[np.float32]
    bounds: tuple[float, float, float, float]
    take_off_m: float | None = None

    def at(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        (west, south, east, north), (rows, columns) = self.bounds, self.heights.shape
        down, across = (north - np.asarray(latitude)) / (north - south), (np.asarray(longitude) - west) / (east - west)
        cells = [np.ravel(down) * rows - 0.5, np.ravel(across) * columns - 0.5]
        heights = scipy.ndimage.map_coordinates(self.heights, cells, float, order=1, mode="nearest")
        return np.where((abs(down - 0.5) <= 0.5) & (abs(across - 0.5) <= 0.5), heights.reshape(down.shape), np.nan)

    def packed(self) -> bytes:
        np.savez_compressed(file := io.BytesIO(), heights=self.heights, bounds=self.bounds)
        return file.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Terrain":
        with np.load(io.BytesIO(packed)) as arrays:
            return cls(arrays["heights"], tuple(arrays["bounds"].tolist()))


def read_terrain(file: BinaryIO, places: Floats) -> Terrain:
    """The part of a GeoTIFF, in any projection, that lies around these (latitude, longitude). Raises BadRequest."""
    # Imported here: GDAL takes a third of a second.
    import rasterio
    from rasterio import errors, transform, vrt, warp

    try:
        # From a file object and with one driver, GDAL reads nothing else, here or on the network.
        with (
            warnings.catch_warnings(action="ignore", category=errors.NotGeoreferencedWarning),
            rasterio.open(file, driver="GTiff") as source,
        ):
            if not source.crs or source.transform.is_identity:
                raise BadRequest("That TIFF does not say where it is. A terrain model must be a GeoTIFF.")
            if source.count > 2:
                raise BadRequest("That GeoTIFF is a picture. A terrain model has one band, of heights.")
            whole = warp.transform_bounds(source.crs, "EPSG:4326", *source.bounds)
            west, south, east, north = bounds = _around(places, whole)
            shares = (east - west) / abs(whole[2] - whole[0]), (north - south) / abs(whole[3] - whole[1])
            sides = zip(shares, (source.width, source.height), strict=True)
            width, height = (min(max(round(share * cells), 2), MAX_CELLS) for share, cells in sides)
            grid = {"transform": transform.from_bounds(*bounds, width, height), "width": width, "height": height}
            values = {"dtype": "float32", "nodata": math.nan, "resampling": warp.Resampling.bilinear}
            with vrt.WarpedVRT(source, crs="EPSG:4326", **grid, **values) as warped:
                heights = warped.read(1) * source.scales[0] + source.offsets[0]
            if (source.units[0] or source.crs.linear_units).lower().endswith(("ft", "foot", "feet")):
                heights *= _FOOT_M
    except (errors.RasterioError, errors.CRSError, rasterio._err.CPLE_BaseError, ValueError) as error:
        raise BadRequest("That file is not a GeoTIFF, or is damaged.") from error
    heights[~((heights > HEIGHTS_M[0]) & (heights < HEIGHTS_M[1]))] = np.nan
    terrain = Terrain(heights.astype(np.float32), bounds)
    if np.isnan(terrain.at(*places.T)).all():
        raise BadRequest("That terrain model has no heights where these photos were taken.")
    return terrain


def _around(places: Floats, whole: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    (west, east), (south, north) = sorted(whole[::2]), sorted(whole[1::2])
    inside = places[((places >= (south, west)) & (places <= (north, east))).all(1)]
    if not len(inside):
        raise BadRequest("That terrain model does not reach where these photos were taken.")
    margin = MARGIN_M / METRES_A_DEGREE / np.array([1, math.cos(math.radians(inside[0, 0]))])
    low, high = np.maximum(inside.min(0) - margin, (south, west)), np.minimum(inside.max(0) + margin, (north, east))
    return float(low[1]), float(low[0]), float(high[1]), float(high[0])
