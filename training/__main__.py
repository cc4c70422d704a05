"""./run train: simulates splits, trains the gate reader on them, and writes its weights into the package."""

import argparse
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import loky
import numpy as np
from gateforest.classify.gating.reader.network import WEIGHTS_FILE

from .examples import Example, examples

SPLITS_A_TASK = 500


class Stage(NamedTuple):
    splits: range
    steps: int
    learning_rate: float
    foreign_share: float
    """Of the splits, those in which most cells have no gate."""


STAGES = Stage(range(48_000), 54_000, 0.015, 0), Stage(range(48_000, 62_000), 5000, 0.003, 0.17)


def simulated(seed: int, stage: Stage) -> list[Example]:
    """One `Example` for each size, with the splits on a new first axis."""
    from jax import tree

    tasks = [stage.splits[i : i + SPLITS_A_TASK] for i in range(0, len(stage.splits), SPLITS_A_TASK)]
    with loky.ProcessPoolExecutor() as processes:
        by_size = list(zip(*processes.map(partial(examples, seed, stage.foreign_share), tasks), strict=True))
    return [tree.map(lambda *arrays: np.stack(arrays), *chain(*by_size.pop(0))) for _ in range(len(by_size))]


def main() -> None:
    from .train import trained

    parser = argparse.ArgumentParser(prog="./run train", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    weights = None
    for stage in STAGES:
        print(f"Simulating {len(stage.splits):,} splits", flush=True)
        rng = np.random.default_rng(arguments.seed)
        weights = trained(weights, simulated(arguments.seed, stage), stage.steps, stage.learning_rate, rng)
    np.savez(arguments.out, **weights)
    print(f"Wrote {arguments.out}")


if __name__ == "__main__":
    main()
