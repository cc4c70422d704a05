"""./run train: simulates splits, trains the gate reader on them, and writes its weights into the package."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import loky
import numpy as np
from gateforest.classify.gating.reader.network import WEIGHTS_FILE

from .examples import Example, examples

NETWORKS, SPLITS_A_TASK = 2, 500


class Stage(NamedTuple):
    splits: range
    steps: int
    learning_rate: float
    hard_cases: list[str | None]
    """The splits take these in turns. None is an ordinary split."""
    kept_change: float = 1
    """The share of its change to the weights that is kept. Less than all preserves more of what they knew."""


STAGES = (
    Stage(range(44_000), 35_000, 0.012, [None]),
    Stage(range(44_000, 58_000), 3000, 0.0015, ["blank", "traces", "traces", "traces", *[None] * 12], 2 / 3),
)


def simulated(seed: int, stage: Stage) -> list[Example]:
    """One `Example` for each size, with the splits on a new first axis."""
    from jax import tree

    tasks = [stage.splits[i : i + SPLITS_A_TASK] for i in range(0, len(stage.splits), SPLITS_A_TASK)]
    with loky.ProcessPoolExecutor() as processes:
        by_size = list(zip(*processes.map(partial(examples, seed, stage.hard_cases), tasks), strict=True))
    return [tree.map(lambda *arrays: np.stack(arrays), *chain(*by_size.pop(0))) for _ in range(len(by_size))]


def after(stage: Stage, networks: list, seed: int) -> list:
    """The networks train side by side, on the same splits in an order of their own."""
    from .train import trained

    print(f"Simulating {len(stage.splits):,} splits", flush=True)
    splits = simulated(seed, stage)

    def train(weights, rng: np.random.Generator):
        new, kept = trained(weights, splits, stage.steps, stage.learning_rate, rng), stage.kept_change
        return {name: (1 - kept) * (weights or new)[name] + kept * layer for name, layer in new.items()}

    with ThreadPoolExecutor(NETWORKS) as threads:
        return list(threads.map(train, networks, np.random.default_rng(seed).spawn(NETWORKS)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run train", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    networks: list = [None] * NETWORKS
    for stage in STAGES:
        networks = after(stage, networks, arguments.seed)
    np.savez(arguments.out, **{name: [weights[name] for weights in networks] for name in networks[0]})
    print(f"Wrote {arguments.out}")


if __name__ == "__main__":
    main()
