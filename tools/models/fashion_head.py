"""Gives a pretrained timm backbone a head for Fashion-MNIST, so that labels can judge it."""

import random
from typing import Literal

import timm
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ShuffleSplit

import fashion_mnist
from pretrained import Kind, Pretrained

SIDE = 96
TRAINING_IMAGES = 5000
BATCH = 50
# Inverse strengths of the L2 penalty. A fifth of the training images picks one.
PENALTIES = [0.003, 0.01, 0.03, 0.1]


def draw(
    split: Literal["train", "t10k"], count: int, rng: random.Random
) -> tuple[list[Image.Image], list[int]]:
    pixels, labels = fashion_mnist.read(split)
    if count > len(labels):
        raise SystemExit(f"error: expected at most {len(labels)} images, got {count}")
    chosen = rng.sample(range(len(labels)), count)
    return [Image.fromarray(pixels[i]).convert("RGB") for i in chosen], labels[chosen].tolist()


def fit(backbone: Pretrained) -> Pretrained:
    """Replaces the classifier in place. All other weights stay as they are."""
    model = backbone.module
    config = timm.data.resolve_model_data_config(model)
    transform = timm.data.create_transform(**config | {"input_size": SIDE, "crop_pct": 1.0})

    def preprocess(images: list[Image.Image]) -> list[torch.Tensor]:
        return [torch.stack([*map(transform, images)])]

    # A seed of its own, so that the model does not depend on which samples are asked for.
    images, labels = draw("train", TRAINING_IMAGES, random.Random("head"))
    model.reset_classifier(0)
    with torch.no_grad():
        features = torch.cat([model(batch) for batch in preprocess(images)[0].split(BATCH)])
    search = GridSearchCV(
        LogisticRegression(max_iter=1000),
        {"C": PENALTIES},
        cv=ShuffleSplit(1, test_size=0.2, random_state=0),
    )
    fitted = search.fit(features.numpy(), labels).best_estimator_

    model.reset_classifier(fashion_mnist.CLASSES)
    model.get_classifier().load_state_dict(
        {"weight": torch.tensor(fitted.coef_), "bias": torch.tensor(fitted.intercept_)}
    )
    return Pretrained(Kind.IMAGE, model.eval(), preprocess)
