"""Paints the ground for every picture and map: shaded relief, contours, cover and keep-outs."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageDraw

from opfor.bridge.dis.geodesy import Floats
from opfor.scenarios.rounding import round_step
from opfor.scenarios.terrain.ground import Cover, Ground
from opfor.scenarios.terrain.sheets import Flags, bilinear, nearest

Pixels = npt.NDArray[np.uint8]  # rows from the top, of red, green, blue and opacity
Colour = tuple[int, int, int]
Polygons = Sequence[Sequence[Sequence[float]]]

INDEX_CONTOUR = 5  # every fifth is heavier
_MOST_CONTOURS = 40
_HATCH_PX = 8  # a whole number of them to a map tile


class Palette(NamedTuple):
    low: Colour
    high: Colour
    cover: dict[Cover, Colour]
    contour: Colour
    keep_out: Colour
    seen: tuple[int, int, int, int]
    contrast: float  # of the shading


PAPER = Palette(
    (226, 230, 208),
    (246, 236, 220),
    {
        Cover.ROUGH: (221, 214, 172),
        Cover.FOREST: (168, 204, 150),
        Cover.TOWN: (200, 190, 196),
        Cover.WATER: (156, 200, 232),
        Cover.ROAD: (110, 100, 96),
    },
    (150, 112, 70),
    (96, 72, 120),
    (255, 190, 0, 135),
    0.38,
)
SCREEN = Palette(
    (46, 53, 52),
    (68, 70, 66),
    {
        Cover.ROUGH: (60, 60, 48),
        Cover.FOREST: (32, 66, 46),
        Cover.TOWN: (88, 76, 78),
        Cover.WATER: (22, 58, 98),
        Cover.ROAD: (132, 128, 120),
    },
    (140, 128, 104),
    (176, 150, 210),
    (255, 214, 100, 85),
    0.8,
)


class View(NamedTuple):
    """Where a picture's pixels lie on the map, in metres east and north."""

    corner_m: Sequence[float]  # top left
    right_m: Sequence[float]  # one pixel's step
    down_m: Sequence[float]
    width: int
    height: int

    @classmethod
    def of(cls, east_m: Sequence[float], north_m: Sequence[float], longest_px: int) -> "View":
        """North up, between these edges."""
        wide_m, high_m = east_m[1] - east_m[0], north_m[1] - north_m[0]
        width, height = (math.ceil(longest_px * m / max(wide_m, high_m)) for m in (wide_m, high_m))
        return cls(
            (east_m[0], north_m[1]), (wide_m / width, 0), (0, -high_m / height), width, height
        )

    def places_m(self) -> tuple[Floats, Floats]:
        """East and north of each pixel's centre."""
        right, down = np.arange(self.width) + 0.5, np.arange(self.height)[:, None] + 0.5
        east_m, north_m = (
            self.corner_m[i] + right * self.right_m[i] + down * self.down_m[i] for i in (0, 1)
        )
        return east_m, north_m

    def pixels(self, places_m: npt.ArrayLike) -> Floats:
        steps_m = np.array([self.right_m, self.down_m], float)
        return np.asarray(np.subtract(places_m, self.corner_m) @ np.linalg.inv(steps_m))


@dataclass(frozen=True)
class Relief:
    ground: Ground
    keep_outs: Polygons
    lowest_m: float
    highest_m: float

    @classmethod
    def of(cls, ground: Ground, keep_outs: Polygons = ()) -> "Relief":
        return cls(ground, keep_outs, float(ground.heights_m.min()), float(ground.heights_m.max()))

    @property
    def has_hills(self) -> bool:
        return self.highest_m - self.lowest_m >= 1

    @property
    def is_bare(self) -> bool:
        return not (self.has_hills or self.keep_outs or self.ground.cover.any())

    @property
    def contour_m(self) -> float:
        """The round interval between contours."""
        return round_step((self.highest_m - self.lowest_m) / _MOST_CONTOURS)

    def heights_m(self, east_m: Floats, north_m: Floats) -> npt.NDArray[np.float32]:
        return bilinear(self.ground.heights_m, *self._posts(east_m, north_m))

    def holds(self, east_m: Floats, north_m: Floats) -> Flags:
        (west, east), (south, north) = self.ground.east_m, self.ground.north_m
        return (east_m >= west) & (east_m <= east) & (north_m >= south) & (north_m <= north)

    def paint(self, view: View, palette: Palette) -> Pixels:
        """What is off the map is left clear."""
        east_m, north_m = view.places_m()
        pixels = np.zeros((view.height, view.width, 4), np.uint8)
        if not (is_on_map := self.holds(east_m, north_m)).any():
            return pixels
        heights_m = self.heights_m(east_m, north_m)
        share = (heights_m - self.lowest_m) / max(self.highest_m - self.lowest_m, 1)
        colours = _mixed(np.array(palette.low, np.float32), palette.high, share)
        cover = nearest(self.ground.cover, *self._posts(east_m, north_m))
        for kind, colour in palette.cover.items():
            colours[cover == kind] = colour
        if self.has_hills:
            pixel_m, is_land = math.hypot(*view.right_m), cover != Cover.WATER
            eastward, northward = self._slopes(east_m, north_m, pixel_m)
            light = self._light(eastward, northward) * is_land
            colours *= 1 + palette.contrast * light[..., None]
            ink = self._contours(heights_m, np.hypot(eastward, northward) * pixel_m)
            colours = _mixed(colours, palette.contour, ink * is_land)
        if self.keep_outs:
            colours = _mixed(colours, palette.keep_out, self._hatching(view))
        pixels[..., :3], pixels[..., 3] = colours.clip(0, 255), 255 * is_on_map
        return pixels

    def _posts(self, east_m: Floats, north_m: Floats) -> tuple[Floats, Floats]:
        ground = self.ground
        rows, columns = (
            np.clip((place_m - span_m[0]) / (span_m[1] - span_m[0]), 0, 1) * (posts - 1)
            for place_m, span_m, posts in zip(
                (north_m, east_m), (ground.north_m, ground.east_m), ground.cover.shape, strict=True
            )
        )
        return rows, columns

    def _slopes(self, east_m: Floats, north_m: Floats, pixel_m: float) -> tuple[Any, Any]:
        """Over a few cells or a pixel, so that neither facets nor speckle show."""
        ground, height_m = self.ground, self.heights_m
        cell_m = min(np.ptp(ground.east_m), np.ptp(ground.north_m)) / max(*ground.cover.shape, 100)
        step_m = float(max(1.5 * cell_m, pixel_m / 2))
        east_m = np.clip(east_m, ground.east_m[0] + step_m, ground.east_m[1] - step_m)
        north_m = np.clip(north_m, ground.north_m[0] + step_m, ground.north_m[1] - step_m)
        across_m = height_m(east_m + step_m, north_m) - height_m(east_m - step_m, north_m)
        along_m = height_m(east_m, north_m + step_m) - height_m(east_m, north_m - step_m)
        return across_m / (2 * step_m), along_m / (2 * step_m)

    def _light(self, eastward: Any, northward: Any) -> Any:
        """From the north-west, and 0 on the level. Gentle ground is steepened until it shows."""
        width_m = max(np.ptp(self.ground.east_m), np.ptp(self.ground.north_m))
        gain = float(np.clip(0.1 * width_m / (self.highest_m - self.lowest_m), 1, 6))
        facing = 1 + gain * (eastward - northward) / math.sqrt(2)
        return facing / np.sqrt(1 + gain**2 * (eastward**2 + northward**2)) - 1

    def _contours(self, heights_m: Any, rise_a_pixel_m: Any) -> Any:
        """How much ink each pixel takes. Lines fade where they would crowd, or on the level."""
        ink = np.zeros_like(heights_m)
        heights_m = heights_m - 0.1  # so that a plateau at a round height is no blot
        for interval_m, strength in ((self.contour_m, 0.35), (INDEX_CONTOUR * self.contour_m, 0.7)):
            apart_px = interval_m / np.maximum(rise_a_pixel_m, 1e-9)
            away_px = np.abs((heights_m / interval_m + 0.5) % 1 - 0.5) * apart_px
            room = np.clip(apart_px / 3 - 1, 0, 1) * (rise_a_pixel_m > 1e-4)
            ink = np.maximum(ink, strength * room * np.clip(1.1 - away_px, 0, 1))
        return ink

    def _hatching(self, view: View) -> Any:
        """Outlines are drawn last, so that no other polygon's filling hides one."""
        canvas = Image.new("L", (view.width, view.height))
        pen = ImageDraw.Draw(canvas)
        outlines = [
            view.pixels(corners_m).clip(-1e8, 1e8).ravel().tolist() for corners_m in self.keep_outs
        ]
        for outline in outlines:
            pen.polygon(outline, fill=1)
        for outline in outlines:
            pen.polygon(outline, outline=2)
        marks = np.asarray(canvas)
        is_stripe = (np.arange(view.width) + np.arange(view.height)[:, None]) % _HATCH_PX == 0
        return np.where(marks == 2, 1, marks * np.where(is_stripe, 0.7, 0.12)).astype(np.float32)


def tinted(is_seen: Flags, palette: Palette) -> Pixels:
    """To lay over the relief."""
    return np.asarray(is_seen[..., None] * np.array(palette.seen, np.uint8))


def as_file(pixels: Pixels, form: str = "png") -> bytes:
    image, file = Image.fromarray(pixels), io.BytesIO()
    (image.convert("RGB") if form == "jpeg" else image).save(
        file, form, compress_level=1, quality=80
    )
    return file.getvalue()


def _mixed(colours: Any, colour: Colour, share: Any) -> Any:
    return colours + (np.array(colour, np.float32) - colours) * share[..., None]
