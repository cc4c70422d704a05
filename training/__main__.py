"""./run train: simulates splits, trains the gate reader on them, and writes its weights into the package."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import loky
import numpy as np
from gateforest.classify.gating.reader.network import WEIGHTS_FILE

from .examples import Example, examples

SPLITS, SPLITS_A_TASK = 44_000, 500
NETWORKS, STEPS, LEARNING_RATE = 2, 35_000, 0.012


def simulated(seed: int, splits: range) -> list[Example]:
    """One `Example` for each size, with the splits on a new first axis."""
    from jax import tree

    tasks = [splits[i : i + SPLITS_A_TASK] for i in range(0, len(splits), SPLITS_A_TASK)]
    with loky.ProcessPoolExecutor() as processes:
        by_size = list(zip(*processes.map(partial(examples, seed), tasks), strict=True))
    return [tree.map(lambda *arrays: np.stack(arrays), *chain(*by_size.pop(0))) for _ in range(len(by_size))]


def main() -> None:
    from .train import trained

    parser = argparse.ArgumentParser(prog="./run train", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    print(f"Simulating {SPLITS:,} splits", flush=True)
    train = partial(trained, None, simulated(arguments.seed, range(SPLITS)), STEPS, LEARNING_RATE)
    with ThreadPoolExecutor(NETWORKS) as threads:
        networks = list(threads.map(train, np.random.default_rng(arguments.seed).spawn(NETWORKS)))
    np.savez(arguments.out, **{name: [weights[name] for weights in networks] for name in networks[0]})
    print(f"Wrote {arguments.out}")


if __name__ == "__main__":
    main()
