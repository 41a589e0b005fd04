"""Real photographs and prose that need no download."""

import math
import random
from pydoc_data.topics import topics

import skimage.data
import sklearn.datasets
from PIL import Image


def photographs() -> list[Image.Image]:
    """The colour photographs of everyday scenes inside scikit-image and scikit-learn."""
    arrays = [
        skimage.data.astronaut(),
        skimage.data.chelsea(),
        skimage.data.coffee(),
        skimage.data.rocket(),
        skimage.data.stereo_motorcycle()[0],
        *sklearn.datasets.load_sample_images().images,
    ]
    return [Image.fromarray(array) for array in arrays]


def random_crop(photograph: Image.Image, rng: random.Random) -> Image.Image:
    """A square of 15% to 100% of the largest square's area, mirrored half the time."""
    side = round(min(photograph.size) * math.sqrt(rng.uniform(0.15, 1.0)))
    left = rng.randint(0, photograph.width - side)
    top = rng.randint(0, photograph.height - side)
    crop = photograph.crop((left, top, left + side, top + side))
    return crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else crop


def crops(count: int, rng: random.Random) -> list[Image.Image]:
    """Takes the photographs in turn, so that any run of crops covers them evenly."""
    sources = photographs()
    return [random_crop(sources[index % len(sources)], rng) for index in range(count)]


def python_reference() -> list[str]:
    """The prose paragraphs of the language reference that Python's `help()` shows."""
    paragraphs = (paragraph for topic in topics.values() for paragraph in topic.split("\n\n"))
    # Prose starts with a letter; code, grammar and tables do not.
    prose = (paragraph.split() for paragraph in paragraphs if paragraph[:1].isalpha())
    return [" ".join(words) for words in prose if len(words) >= 25]


def choose_lines(lines: list[str], count: int, rng: random.Random) -> list[str]:
    """Draws distinct lines, so that none is used both to calibrate and to evaluate."""
    distinct = sorted({line.strip() for line in lines} - {""})
    if len(distinct) < count:
        raise SystemExit(f"error: expected {count} distinct lines of text, found {len(distinct)}")
    return rng.sample(distinct, count)
