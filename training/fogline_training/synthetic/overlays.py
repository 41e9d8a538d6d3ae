"""Text, logos and bars that a camera burns in. They stay sharp in any fog."""

import string

import cv2
import numpy as np

from fogline_models.media.pixels import Pixels
from fogline_training.synthetic.fields import Rng, chance, log_uniform, one_of

Colour = tuple[int, ...]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def any_colour(rng: Rng) -> Colour:
    return tuple(rng.integers(0, 256, 3).tolist())


def random_words(rng: Rng, count: int) -> str:
    letters = list(string.ascii_lowercase + "aeiou" * 3)
    words = " ".join("".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(count))
    return one_of(rng, [words, words.upper(), words.title()])


def write(
    pixels: Pixels,
    text: str,
    x: float,
    y: float,
    size: int,
    weight: int,
    ink: Colour,
    paper: Colour | None = None,
) -> None:
    """`x` and `y` slide the line from one edge (0) to the other (1)."""
    font = cv2.FontFace("sans")  # Threads cannot share one.
    _, top, width, height = cv2.getTextSize((0, 0), text, (0, 0), font, size, weight)
    left, row = round(x * (pixels.shape[1] - width)), round(y * (pixels.shape[0] - height))
    if paper is not None:
        cv2.rectangle(pixels, (left - 2, row - 1), (left + width + 2, row + height + 1), paper, -1)
    cv2.putText(pixels, text, (left, row - top), ink, font, size, weight)


def draw_logo(pixels: Pixels, rng: Rng, x: float, y: float, radius_share: float) -> None:
    centre = np.array([x * pixels.shape[1], y * pixels.shape[0]])
    radius, ink = radius_share * pixels.shape[1], any_colour(rng)
    for _ in range(rng.integers(2, 6)):
        if chance(rng, 0.4):
            ring = round(radius * rng.uniform(0.4, 1))
            cv2.circle(
                pixels, centre.astype(int).tolist(), ring, ink, one_of(rng, [-1, 1, 2, 4]), cv2.LINE_AA
            )
        else:
            corners = (centre + rng.uniform(-radius, radius, (rng.integers(3, 7), 2))).astype(np.int32)
            cv2.fillPoly(pixels, [corners], ink, cv2.LINE_AA)
        ink = one_of(rng, [ink, WHITE, any_colour(rng)])


def with_overlays(pixels: Pixels, rng: Rng) -> Pixels:
    pixels = pixels.copy()
    height, width = pixels.shape[:2]
    if chance(rng, 0.12):
        bar = round(height * rng.uniform(0.03, 0.12))
        top, bottom, left, right = np.s_[:bar, :], np.s_[-bar:, :], np.s_[:, :bar], np.s_[:, -bar:]
        ink = one_of(rng, [BLACK, BLACK, BLACK, WHITE, any_colour(rng)])
        layouts: list[list[tuple[slice, slice]]] = [[top], [bottom], [top, bottom], [left, right]]
        for edge in one_of(rng, layouts):
            pixels[edge] = ink
    size, weight = max(5, round(width * log_uniform(rng, 0.022, 0.06))), int(rng.integers(300, 800))
    for _ in range(rng.integers(1, 4) if chance(rng, 0.65) else 0):
        stamp = "{:02}-{:02}-20{:02} {:02}:{:02}:{:02}".format(*rng.integers(0, 30, 6))
        text = (
            stamp if chance(rng, 0.45) else random_words(rng, int(rng.integers(1, 0.17 * width / size + 1.5)))
        )
        y = one_of(
            rng,
            [
                rng.uniform(0, 0.14),
                rng.uniform(0, 0.14),
                rng.uniform(0.84, 1),
                rng.uniform(0.84, 1),
                rng.random(),
            ],
        )
        ink, paper = one_of(
            rng,
            [
                (WHITE, None),
                (WHITE, None),
                (BLACK, None),
                (WHITE, BLACK),
                (any_colour(rng), None),
                (BLACK, WHITE),
            ],
        )
        write(pixels, text, rng.beta(0.5, 0.5), y, size, weight, ink, paper)
    if chance(rng, 0.1):
        draw_logo(pixels, rng, one_of(rng, [0.08, 0.92]), one_of(rng, [0.08, 0.92]), rng.uniform(0.03, 0.08))
    return pixels
