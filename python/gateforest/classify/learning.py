"""Training one split's forest from its examples."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.normalised import evenly
from ..hierarchy import SplitOptions, Subset
from .examples import Examples, Role, balancing_weights, batch_groups, capped, class_order
from .features import Feature, FeatureReader
from .forest import Calibration, Forest, Projection
from .forest.cleaning import cleaning_weights
from .forest.trees import grow
from .forest.tuning import balanced_accuracy, tuned
from .gating import SplitGates
from .run import Run
from .selection import select_features
from .split_model import Learner, columns_of, with_projections

TUNING_CELLS = CREDIT_CELLS = 4000
FEATURES_TO_PROJECT = 3


@dataclass(frozen=True)
class Learnt:
    learner: Learner
    options: SplitOptions
    importances: np.ndarray


def learn(
    run: Run, split: Subset, gates: SplitGates | None, examples: Examples, options: SplitOptions, seed: int
) -> Learnt | None:
    """Not calibrated yet. None if there is no cell to train on or no feature to learn from."""
    batches = examples.batches
    chosen = examples.choose_training(options.max_cells)
    order = class_order(split)
    present, labels = np.unique(examples.targets[chosen][:, order].argmax(axis=1), return_inverse=True)
    classes = order[present]
    features = (
        select_features(run, gates, options, examples.rows[chosen], labels, examples.draws[chosen])
        if len(chosen)
        else []
    )
    if not features:
        return None
    reader = FeatureReader(run, gates, features)
    values, weights = reader.read(examples.rows[chosen]), balancing_weights(labels, batches[chosen])
    weights *= examples.clarity[chosen]
    if options.clean:
        weights *= cleaning_weights(values, labels, seed)
        examples.roles[chosen[weights == 0]] = Role.NOISE
        chosen, labels, values, weights = (array[weights > 0] for array in (chosen, labels, values, weights))
    targets = examples.targets[chosen][:, classes]
    projections, design = projected(values, targets, features, run.threads)
    everyone = [np.arange(len(chosen))]
    groups = batch_groups(labels, batches[chosen], examples.draws[chosen]) if options.per_batch else everyone

    def forest_for(settings: SplitOptions) -> tuple[Forest, np.ndarray]:
        return grow(
            design,
            labels,
            weights,
            groups,
            settings,
            seed=seed,
            threads=run.threads,
            targets=targets,
            draws=examples.draws[chosen],
        )

    if options.tune and len(held := _tuning_cells(examples)):
        test = with_projections(reader.read(examples.rows[held]), features, projections)

        def accuracy(settings: SplitOptions) -> float:
            called = classes[forest_for(settings)[0].predict(test, run.threads).argmax(axis=1)]
            return balanced_accuracy(examples.labels[held], called)

        options = tuned(options, design.shape[1], accuracy)
    forest, importances = forest_for(options)
    importances = _credit_features(importances, values, features, projections)
    reliance = (importances * ~np.isnan(values).any(axis=0)).astype(np.float32)
    learner = Learner(features, classes, projections, forest, Calibration(np.empty((0, 0))), reliance)
    return Learnt(learner, options, importances)


def calibrated(learnt: Learnt, examples: Examples, votes: np.ndarray) -> Learnt:
    """`votes` are the forest's for the examples."""
    used, learner = examples.with_role(Role.CALIBRATION), learnt.learner
    targets = examples.targets[used][:, learner.classes].astype(float)
    calibration = Calibration.fit(votes[used].astype(float), targets, examples.clarity[used])
    return replace(learnt, learner=replace(learner, calibration=calibration))


def _tuning_cells(examples: Examples) -> np.ndarray:
    held = np.flatnonzero(examples.with_role(Role.CALIBRATION))
    return held[capped(examples.labels[held], examples.batches[held], examples.draws[held], TUNING_CELLS)]


def projected(
    values: np.ndarray, labels: np.ndarray, features: list[Feature], threads: int
) -> tuple[dict[str, Projection], np.ndarray]:
    """`labels` are the cells' classes, or a matrix of their probabilities."""
    projections, parts = {}, [values]
    for modality in sorted({feature.modality for feature in features}):
        if len(columns := columns_of(features, modality)) >= FEATURES_TO_PROJECT:
            projections[modality], scores = Projection.fit_and_score(
                own := values[:, columns], labels, threads
            )
            scores[np.isnan(own).all(axis=1)] = np.nan
            parts.append(np.asfortranarray(scores))
    return projections, np.hstack(parts)


def _credit_features(
    importances: np.ndarray, values: np.ndarray, features: list[Feature], projections: dict[str, Projection]
) -> np.ndarray:
    """A projection's importance goes to its features, by their share of its variance."""
    credited, start = importances[: len(features)].copy(), len(features)
    for modality, projection in projections.items():
        columns, end = columns_of(features, modality), start + projection.weights.shape[1]
        centred = np.nan_to_num(evenly(values, CREDIT_CELLS)[:, columns] - projection.centre)
        shares = np.abs(projection.weights * (centred.T @ (centred @ projection.weights)), dtype=float)
        credited[columns] += shares / (shares.sum(axis=0) + 1e-300) @ importances[start:end]
        start = end
    return credited / (credited.sum() or 1)
