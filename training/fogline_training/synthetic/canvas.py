"""A pinhole camera over a road, and a depth-tested canvas to paint the world on.

World axes, in metres: x across the road from its centre line, y up, z along it. The road bends as a parabola.
"""

import copy
import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic.scene import SKY_M

Point = tuple[float, float, float]
Window = tuple[slice, slice]
_NEAR_M = 0.5
_SUBPIXEL_BITS = 3


@dataclass(frozen=True)
class Mount:
    x_m: float
    height_m: float
    yaw: float
    pitch: float  # Downward.
    roll: float
    field_of_view: float  # Across the picture.

    def rotation(self) -> Floats:
        """Takes camera axes (right, up, forward) to world axes."""
        turns = [(0, self.yaw, 0), (self.pitch, 0, 0), (0, 0, self.roll)]
        yaw, pitch, roll = (cv2.Rodrigues(np.array(turn, float))[0] for turn in turns)
        return np.asarray(yaw @ pitch @ roll, np.float32)


class Canvas:
    def __init__(self, mount: Mount, bend: float, width: int, height: int) -> None:
        self.mount = mount
        self.bend = bend
        self.shape = (height, width)
        self.focal_px = width / 2 / math.tan(mount.field_of_view / 2)
        self._rotation = mount.rotation()
        xs, ys = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
        forward = np.full_like(xs, self.focal_px)
        rays = np.stack([xs - width / 2, height / 2 - ys, forward]).reshape(3, -1)
        rays /= np.linalg.norm(rays, axis=0)
        self.ray_x, self.ray_y, self.ray_z = (self._rotation @ rays).reshape(3, height, width)
        self.albedo = np.zeros((height, width, 3), np.float32)
        self.emission = np.zeros((height, width, 3), np.float32)
        self.depth_m = np.full(self.shape, SKY_M, np.float32)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.albedo, twin.emission, twin.depth_m = (
            self.albedo.copy(),
            self.emission.copy(),
            self.depth_m.copy(),
        )
        return twin

    def world(self, depth_m: Floats) -> tuple[Floats, Floats, Floats]:
        """Where each pixel's ray is at this distance."""
        z = self.ray_z * depth_m
        return (
            self.mount.x_m + self.ray_x * depth_m - self.bend * z * z,
            self.mount.height_m + self.ray_y * depth_m,
            z,
        )

    def ground_depth_m(self) -> Floats:
        depth: Floats = self.mount.height_m / np.maximum(-self.ray_y, self.mount.height_m / SKY_M)
        return depth

    def wall_depth_m(self, x_m: float) -> Floats:
        """The distance to an endless upright wall that follows the road."""
        gap = x_m - self.mount.x_m
        discriminant = self.ray_x**2 - 4 * self.bend * self.ray_z**2 * gap
        closing = (math.copysign(1, gap) * self.ray_x + np.sqrt(np.maximum(discriminant, 0))) / (
            2 * abs(gap) + 1e-3
        )
        depth: Floats = 1 / np.maximum(closing * (discriminant > 0), 1 / SKY_M)
        return depth

    def paint(self, covered: Any, depth_m: Floats, albedo: Floats) -> None:
        """Paints whole-picture maps where they cover and are nearest."""
        nearest = (covered & (depth_m < self.depth_m)).view(np.uint8)
        cv2.copyTo(np.asarray(albedo, np.float32), nearest, self.albedo)
        cv2.copyTo(np.asarray(depth_m, np.float32), nearest, self.depth_m)

    def project(self, points: list[Point]) -> tuple[Floats, float] | None:
        """Pixel positions and mean distance, or None if any point is behind the camera."""
        world = np.array(points, np.float32)
        world[:, 0] += self.bend * world[:, 2] ** 2 - self.mount.x_m
        world[:, 1] -= self.mount.height_m
        seen = world @ self._rotation
        if seen[:, 2].min() < _NEAR_M:
            return None
        pixels = seen[:, :2] / seen[:, 2:] * (self.focal_px, -self.focal_px) + (
            self.shape[1] / 2,
            self.shape[0] / 2,
        )
        return pixels, math.hypot(*seen.mean(0))

    def window(self, pixels: Floats) -> Window | None:
        """The part of the picture that holds these points, if any does."""
        (left, top), (right, bottom) = pixels.min(0).tolist(), pixels.max(0).tolist()
        rows = slice(max(0, int(top)), min(self.shape[0], int(bottom) + 2))
        columns = slice(max(0, int(left)), min(self.shape[1], int(right) + 2))
        return (rows, columns) if rows.start < rows.stop and columns.start < columns.stop else None

    def stamp(self, window: Window, cover: Floats, distance_m: float, albedo: Floats) -> None:
        """Paints a patch at one distance. `cover` is the share of each pixel that it hides."""
        cover = cover * (distance_m < self.depth_m[window])
        self.albedo[window] += (albedo - self.albedo[window]) * cover[..., None]
        self.emission[window] *= 1 - cover[..., None]
        self.depth_m[window][cover > 0.3] = distance_m

    def face(self, corners: list[Point], albedo: Floats, lift_m: float = 0.0) -> None:
        """A flat polygon. `lift_m` brings it forward of the surface it lies on."""
        if not (seen := self.project(corners)) or not (window := self.window(seen[0])):
            return
        pixels, distance_m = seen
        outline = np.zeros(self.depth_m[window].shape, np.uint8)
        fixed_point = ((pixels - (window[1].start, window[0].start)) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(outline, fixed_point, 1, shift=_SUBPIXEL_BITS)
        # A face thinner than a pixel still fills whole ones, so it fades to its true area.
        thinness = min(
            1.0, 1.3 * cv2.contourArea(pixels.astype(np.float32)) / max(1, cv2.countNonZero(outline))
        )
        self.stamp(window, outline * np.float32(thinness), distance_m * 0.98 - lift_m, albedo)

    def panel(
        self, foot: Point, width_m: float, height_m: float, albedo: Floats, lift_m: float = 0.0
    ) -> None:
        """An upright rectangle across the road, standing on `foot`."""
        x, y, z = foot
        left, right, top = x - width_m / 2, x + width_m / 2, y + height_m
        self.face([(left, y, z), (right, y, z), (right, top, z), (left, top, z)], albedo, lift_m)

    def box(
        self, foot: Point, size: Point, albedo: Floats, taper: float = 0.0, roof: Floats | None = None
    ) -> None:
        """A box whose near edge stands on `foot`. `taper` narrows it towards the top."""
        (x, y, z), (width, height, length) = foot, size
        plan = [(-0.5, 0.0), (0.5, 0.0), (0.5, 1.0), (-0.5, 1.0)]
        low = [(x + across * width, y, z + along * length) for across, along in plan]
        high = [
            (
                x + across * width * (1 - taper / 2),
                y + height,
                z + (0.5 + (along - 0.5) * (1 - taper)) * length,
            )
            for across, along in plan
        ]
        near, far = (0, 3) if self.mount.x_m < x + self.bend * z * z else (1, 2)
        self.face([low[near], low[far], high[far], high[near]], albedo * 0.55, length / 2)
        if self.mount.height_m > y + height:
            self.face(high, albedo * 1.2 if roof is None else roof, length / 2)
        self.face([low[0], low[1], high[1], high[0]], albedo * 0.75)

    def lamp(self, centre: Point, radius_m: float, radiance: Floats) -> None:
        if not (seen := self.project([centre])):
            return
        (x, y), distance_m = seen[0][0].astype(int).tolist(), seen[1] * 0.98
        if 0 <= y < self.shape[0] and 0 <= x < self.shape[1] and distance_m - 3 < self.depth_m[y, x]:
            radius_px = radius_m * self.focal_px / distance_m
            spread = radiance * min(1.0, 3 * radius_px) ** 1.5
            cv2.circle(self.emission, (x, y), round(radius_px), spread.tolist(), -1)
            cv2.circle(
                self.depth_m, (x, y), round(radius_px) + 1, min(distance_m, float(self.depth_m[y, x])), -1
            )
