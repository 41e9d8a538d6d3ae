"""Pictures that show nothing about the weather."""

from collections.abc import Callable

import cv2
import numpy as np

from fogline_models.media.pixels import Floats, Pixels
from fogline_models.reading import Fault
from fogline_training.synthetic.fields import (
    Rng,
    blurred,
    chance,
    colour,
    coordinates,
    fractal_noise,
    log_uniform,
    mix,
    one_of,
    smoothstep,
    to_pixels,
)
from fogline_training.synthetic.overlays import (
    BLACK,
    WHITE,
    any_colour,
    draw_logo,
    random_words,
    with_overlays,
    write,
)
from fogline_training.synthetic.sensor import with_noise

_DECODER_GREY, _DECODER_GREEN, _NO_SIGNAL_BLUE = (128, 128, 128), (0, 135, 0), (0, 0, 255)


def _blank(picture: Pixels, rng: Rng) -> Pixels:
    black = (int(rng.integers(0, 20)),) * 3
    ink = one_of(rng, [black, black, black, _DECODER_GREY, _DECODER_GREEN, _NO_SIGNAL_BLUE])
    flat = np.full(picture.shape, ink, np.float32) / 255
    return with_overlays(
        to_pixels(with_noise(flat, log_uniform(rng, 0.001, 0.03) * chance(rng, 0.5), rng)), rng
    )


def _placeholder(picture: Pixels, rng: Rng) -> Pixels:
    grey = (int(rng.integers(30, 240)),) * 3
    paper = one_of(rng, [BLACK, WHITE, grey, grey, any_colour(rng)])
    card = np.full(picture.shape, paper, np.uint8)
    if chance(rng, 0.08):  # Colour bars.
        card = np.asarray(
            cv2.resize(rng.integers(0, 2, (1, 7, 3), np.uint8) * 200, card.shape[1::-1], interpolation=0),
            np.uint8,
        )
    elif chance(rng, 0.15):
        card = to_pixels(
            mix(card / 255, np.array(any_colour(rng)) / 255, coordinates(card.shape)[1] * rng.random())
        )
    if chance(rng, 0.2):
        card[: round(len(card) * rng.uniform(0.1, 0.3))] = any_colour(rng)
    has_logo = chance(rng, 0.5)
    if has_logo:
        draw_logo(
            card,
            rng,
            one_of(rng, [0.5, rng.uniform(0.15, 0.85)]),
            rng.uniform(0.2, 0.55),
            rng.uniform(0.08, 0.28),
        )
    ink = one_of(
        rng,
        [WHITE, WHITE, (255, 220, 0)]
        if sum(paper) < 450
        else [BLACK, (20, 50, 130), (190, 20, 20), (90, 90, 90)],
    )
    size_share, lines = log_uniform(rng, 0.028, 0.15), int(rng.integers(0 if has_logo else 1, 5))
    x, middle, weight = (
        one_of(rng, [0.5, 0.5, rng.random()]),
        rng.normal(0.65 if has_logo else 0.5, 0.07),
        int(rng.integers(300, 900)),
    )
    for line in range(lines):
        text = random_words(rng, int(rng.integers(1, 5)))[: round(1.7 / size_share)]
        write(
            card,
            text,
            x,
            middle + (line - (lines - 1) / 2) * size_share * 1.4,
            round(size_share * picture.shape[1]),
            weight,
            ink,
        )
    return with_overlays(card, rng) if chance(rng, 0.3) else card


def _corrupt(picture: Pixels, rng: Rng) -> Pixels:
    """A decoder's output after lost data: from some row down, or all over."""
    height, width = picture.shape[:2]
    broken, row = picture.copy(), round(height * rng.uniform(0.05, 0.86))
    kind = one_of(rng, ["smear", "fill", "blocks", "blocks", "residue"])
    if kind == "smear":
        broken[min(row, height * 2 // 3) :] = picture[min(row, height * 2 // 3)]
    elif kind == "fill":
        broken[min(row, height * 2 // 3) :] = one_of(rng, [_DECODER_GREY, _DECODER_GREEN])
    elif kind == "blocks":
        across = int(log_uniform(rng, 16, 110))
        blocks: Floats = rng.normal(
            one_of(rng, [_DECODER_GREY, _DECODER_GREEN, any_colour(rng)]),
            rng.uniform(35, 100),
            (across, across, 3),
        )
        blocks = mix(
            blocks,
            np.array(_DECODER_GREEN),
            smoothstep(fractal_noise(rng, blocks.shape, 4) * 4 - rng.uniform(0, 8)),
        )
        broken[row:] = cv2.resize(to_pixels(blocks / 255), (width, height), interpolation=cv2.INTER_NEAREST)[
            row:
        ]
    else:  # With its reference frame lost, only what moved shows, in blocks, on flat grey.
        moved = picture / 255 - np.roll(picture, int(rng.integers(1, 5)), int(rng.integers(2))) / 255
        active = (fractal_noise(rng, (28, 28), 4) > rng.uniform(-1, 1.3)).astype(np.float32)
        active_px = cv2.resize(active, (width, height), interpolation=cv2.INTER_NEAREST)
        broken = to_pixels(0.502 + moved * active_px[..., None] * rng.uniform(0.5, 1.5))
    return broken


def _covered(picture: Pixels, rng: Rng) -> Pixels:
    """A bag, leaf, mud or caked snow on the glass: out of focus, but mottled as fog never is."""
    stuff = colour(
        rng,
        one_of(
            rng,
            [(0.12, 0.12, 0.12), (0.3, 0.22, 0.13), (0.18, 0.3, 0.1), (0.5, 0.15, 0.12), (0.5, 0.5, 0.52)],
        ),
        0.1,
        0.3,
    )
    folds = fractal_noise(
        rng, picture.shape, rng.uniform(3, 8), rng.uniform(0.3, 0.7), log_uniform(rng, 0.3, 3)
    )
    cover = blurred(
        stuff * np.exp(folds * rng.uniform(0.22, 0.55))[..., None], log_uniform(rng, 0.003, 0.015)
    )
    gap = smoothstep(fractal_noise(rng, picture.shape, 2.5, 0.3) * 2 - rng.uniform(3, 7))
    return with_overlays(to_pixels(with_noise(mix(cover, picture / 255, gap), 0.01, rng)), rng)


SPOILERS: dict[Fault, Callable[[Pixels, Rng], Pixels]] = {
    "blank": _blank,
    "placeholder": _placeholder,
    "corrupt": _corrupt,
    "covered": _covered,
}
