"""One way to run a case on one engine, and the cache of the models that it needs."""

import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from product import Command, CommandFailed
from speed.case import Case


class Unavailable(Exception):
    """A set-up that cannot be built or run. The benchmark names it and goes on."""


@dataclass(frozen=True)
class Setup:
    name: str
    # From a number of threads to the command of a worker. Builds the model if the cache lacks it.
    command: Callable[[int], Command]


def cached(path: Path, build: Callable[[Path], object]) -> Path:
    """Builds `path` once. A failure is kept too, since it can take minutes to reach."""
    failure = path.with_name(f"{path.name}.failed")
    if not path.exists() and not failure.exists():
        print(f"preparing {path}", file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            try:
                build(Path(folder, path.name))
            except (Exception, CommandFailed) as error:
                failure.write_text(f"{type(error).__name__}: {error}\n")
            else:
                # `path` goes last, so that it marks a whole model.
                for file in sorted(Path(folder).iterdir(), key=lambda f: f.name == path.name):
                    file.rename(path.with_name(file.name))
    if not path.exists():
        raise Unavailable(
            f"{failure.read_text().splitlines()[0][:120]} (remove {failure} to retry)"
        )
    return path


def python_worker(module: str, case: Case, model: Path, threads: int, **options: object) -> Command:
    """The command that `serve.Job.from_arguments` reads."""
    job = {
        "model": str(model),
        "threads": threads,
        "inputs": [(array.shape, array.dtype.name) for array in case.inputs()[0]],
        "output_shape": case.reference()[0].shape,
        "options": options,
    }
    return [sys.executable, "-m", f"speed.{module}", json.dumps(job)]
