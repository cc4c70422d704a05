"""./run train: simulates splits, trains the gate reader on them, and writes its weights into the package."""

import argparse
from functools import partial
from itertools import chain
from pathlib import Path

import loky
import numpy as np
from gateforest.classify.gating.reader.network import WEIGHTS_FILE

from .examples import Example, examples

SPLITS, STEPS, SPLITS_A_TASK = 48_000, 54_000, 500


def simulated(seed: int, splits: int) -> list[Example]:
    """One `Example` for each size, with the splits on a new first axis."""
    from jax import tree

    tasks = [range(start, min(start + SPLITS_A_TASK, splits)) for start in range(0, splits, SPLITS_A_TASK)]
    with loky.ProcessPoolExecutor() as processes:
        by_size = list(zip(*processes.map(partial(examples, seed), tasks), strict=True))
    return [tree.map(lambda *arrays: np.stack(arrays), *chain(*by_size.pop(0))) for _ in range(len(by_size))]


def main() -> None:
    from .train import trained

    parser = argparse.ArgumentParser(prog="./run train", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=SPLITS)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    print(f"Simulating {arguments.splits:,} splits", flush=True)
    np.savez(
        arguments.out, **trained(simulated(arguments.seed, arguments.splits), arguments.steps, arguments.seed)
    )
    print(f"Wrote {arguments.out}")


if __name__ == "__main__":
    main()
