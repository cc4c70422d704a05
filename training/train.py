"""Training the reader on simulated splits, with JAX.

Each split keeps its beliefs between steps. A step runs one more round on a few splits and learns from that
round alone, which costs a fifth of running all rounds. After its last round, a split starts again.
"""

import time

import jax
import jax.numpy as jnp
import numpy as np
import optax
from gateforest.classify.gating.reader import network

from .examples import Example

SPLITS_A_STEP = 8
WEIGHT_DECAY = 0.01
PROBABILITY_FLOOR = 0.005
"""Added to the true subset's probability, so that cells which nothing can place don't dominate the loss."""
MARKER_LOSS, SIZE_LOSS, SMALL_SUBSET = 0.5, 0.65, 6


def first_weights(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {
        name: np.c_[rng.normal(0, 0.7 * inputs**-0.5, (outputs, inputs)), np.zeros(outputs)].astype(
            np.float32
        )
        for name, (inputs, outputs) in network.LAYERS.items()
    }


def loss_of(
    weights, example: Example, last: network.Beliefs, rounds_done
) -> tuple[jax.Array, network.Beliefs]:
    """The log loss of the subsets and of the markers' signs, and each subset's share of errors."""
    cells, gates, elsewhere, truth, positive = jax.tree.map(lambda x: x.astype(jnp.float32), example)
    # Until the batch has been read alone, the other batches' levels have no certainty.
    elsewhere = elsewhere.at[2].multiply(rounds_done >= network.ROUNDS_ALONE)
    encoding = network.encoded(jnp, [weights], cells)
    beliefs = network.next_beliefs(jnp, [weights], encoding, cells, gates, elsewhere, last)

    shares = cells.weights / cells.weights.sum()
    of_subsets = -jnp.log((beliefs.subsets * truth).sum(axis=0) + PROBABILITY_FLOOR) @ shares
    of_markers = -jnp.log(1 - jnp.abs(beliefs.positive - positive) + PROBABILITY_FLOOR) @ shares
    is_marker, is_subset = cells.of_markers.any(axis=0) * 1.0, gates.subset.max(axis=1)
    # Errors count against the subset's size, so that losing or inventing a small one is costly too.
    errors, sizes, found = (
        table[:-1] @ cells.weights for table in (jnp.abs(beliefs.subsets - truth), truth, beliefs.subsets)
    )
    of_sizes = jnp.log1p(errors / (sizes + 0.3 * found + SMALL_SUBSET)) @ is_subset / is_subset.sum()
    loss = of_subsets + MARKER_LOSS * of_markers @ is_marker / is_marker.sum() + SIZE_LOSS * of_sizes
    return loss, beliefs


@jax.jit
def gradient_of(weights, examples: Example, last: network.Beliefs, rounds_done):
    def mean_loss(weights):
        losses, beliefs = jax.vmap(loss_of, in_axes=(None, 0, 0, 0))(weights, examples, last, rounds_done)
        return losses.mean(), beliefs

    return jax.value_and_grad(mean_loss, has_aux=True)(weights)


class Pool:
    """Examples of one padded size, with the beliefs that each has reached."""

    def __init__(self, examples: Example, rng: np.random.Generator) -> None:
        self.examples, self.size = examples, len(examples.truth)
        self.beliefs = network.Beliefs(
            *(np.zeros(x.shape, np.float32) for x in (examples.truth, examples.positive))
        )
        self.rounds_done = np.zeros(self.size, np.int32)
        self.rounds = rng.integers(
            1, network.ROUNDS + 1, self.size
        )  # so that they don't all start again at once

    def step(self, weights, rows: np.ndarray):
        """The loss and its gradient for one more round on these examples."""
        chosen = jax.tree.map(lambda x: x[rows], (self.examples, self.beliefs, self.rounds_done))
        (loss, beliefs), gradient = gradient_of(weights, *chosen)
        goes_on = self.rounds_done[rows] + 1 < self.rounds[rows]
        self.rounds_done[rows] = (self.rounds_done[rows] + 1) * goes_on
        self.rounds[rows[~goes_on]] = network.ROUNDS
        for kept, new in zip(self.beliefs, beliefs, strict=True):
            kept[rows] = np.asarray(new) * goes_on[:, None, None]
        return float(loss), gradient


def trained(
    weights, examples: list[Example], steps: int, rate: float, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Goes on from the `weights`, or starts from random ones if they are None."""
    pools, weights = [Pool(of_a_size, rng) for of_a_size in examples], weights or first_weights(rng)
    schedule = optax.warmup_cosine_decay_schedule(0, rate, steps // 20, steps, rate / 100)
    optimiser = optax.chain(
        optax.clip_by_global_norm(2), optax.contrib.muon(schedule, beta=0.9, weight_decay=WEIGHT_DECAY)
    )

    @jax.jit
    def updated(weights, state, gradient):
        changes, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, changes), state

    state, losses, start = optimiser.init(weights), [], time.monotonic()
    sizes = np.array([pool.size for pool in pools])
    for step in range(1, steps + 1):
        pool = pools[rng.choice(len(pools), p=sizes / sizes.sum())]
        loss, gradient = pool.step(weights, rng.choice(pool.size, SPLITS_A_STEP, replace=False))
        weights, state = updated(weights, state, gradient)
        losses.append(loss)
        if step % (steps // 10) == 0:
            print(f"Step {step:,}: loss {np.mean(losses):.4f}, {time.monotonic() - start:.0f} s", flush=True)
            losses.clear()
    return {name: np.asarray(layer) for name, layer in weights.items()}
