"""Real photographs and prose to calibrate and evaluate on."""

import math
import os
import random
from pathlib import Path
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


def film_reviews() -> dict[str, int]:
    """Sentences of reviews, each with 0 if negative and 1 if positive.

    This is the sentence polarity dataset v1.0 of Bo Pang and Lillian Lee (ACL 2005, CC BY 4.0).
    """
    roots = [*os.environ.get("NLTK_DATA", "").split(os.pathsep), "~/nltk_data"]
    folders = (Path(root, "corpora/sentence_polarity").expanduser() for root in roots if root)
    folder = next(filter(Path.is_dir, folders), None)
    if folder is None:
        raise SystemExit(
            "error: expected corpora/sentence_polarity in $NLTK_DATA or ~/nltk_data; get it with "
            "`python -m nltk.downloader sentence_polarity`, or from conda-forge's nltk_data"
        )
    return {
        line.strip(): label
        for label, name in enumerate(["rt-polarity.neg", "rt-polarity.pos"])
        for line in (folder / name).read_text("utf-8").splitlines()
    }


def choose_lines(lines: list[str], count: int, rng: random.Random) -> list[str]:
    """Draws distinct lines, so that none is used both to calibrate and to evaluate."""
    distinct = sorted({line.strip() for line in lines} - {""})
    if len(distinct) < count:
        raise SystemExit(f"error: expected {count} distinct lines of text, found {len(distinct)}")
    return rng.sample(distinct, count)
