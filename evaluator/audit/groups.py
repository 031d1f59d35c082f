"""How much a grouping of the rows says about their labels. Groups are numbered from 0."""

import numpy as np
from scipy.special import chdtrc, xlogy

# An audit makes some hundreds of tests, so chance raises about one alarm in 100,000 audits.
SIGNIFICANT = 1e-8


def class_counts(groups: np.ndarray, labels: np.ndarray, size: int = 0) -> np.ndarray:
    """For each group, its number of false rows and of true rows."""
    size = max(size, int(groups.max(initial=0)) + 1)
    return np.bincount(2 * groups.astype(np.intp) + labels, minlength=2 * size).reshape(size, 2)


def equal_slices(ranks: np.ndarray, slices: int) -> np.ndarray:
    """Groups of neighbours, from ranks that run from 0 to below their number."""
    return ranks * slices // len(ranks)


def chance(groups: np.ndarray, labels: np.ndarray) -> float:
    """The p-value of the groups' differences in class, were the labels dealt at random."""
    counts = class_counts(groups, labels)
    shares = counts.sum(axis=0) / len(labels)
    small = counts.sum(axis=1) * shares.min() < 5
    counts = np.vstack([counts[~small], counts[small].sum(axis=0)])
    counts = counts[counts.any(axis=1)]
    if len(counts) < 2:
        return 1.0
    expected = np.outer(counts.sum(axis=1), shares)
    # On sparse counts each of the two usual statistics overstates, in cases the other does not.
    pearson = (np.square(counts - expected) / expected).sum()
    likelihood = 2 * xlogy(counts, counts / expected).sum()
    return float(chdtrc(len(counts) - 1, max(min(pearson, likelihood), 0)))


def held_out_auc(groups: np.ndarray, labels: np.ndarray) -> float:
    """The ROC AUC of giving each half of the rows their groups' signal shares in the other half."""
    size = int(groups.max(initial=0)) + 1
    half = np.random.default_rng(0).random(len(labels)) < 0.5
    first, second = (class_counts(groups[rows], labels[rows], size) for rows in (half, ~half))
    return (_auc(first, second) + _auc(second, first)) / 2


def _auc(learnt: np.ndarray, judged: np.ndarray) -> float:
    if not (learnt.sum(axis=0).all() and judged.sum(axis=0).all()):
        return 0.5
    prior = learnt[:, 1].sum() / learnt.sum()
    levels = np.unique((learnt[:, 1] + prior) / (learnt.sum(axis=1) + 1), return_inverse=True)[1]
    false, true = (np.bincount(levels, counts) for counts in judged.T)
    return float((true * (np.cumsum(false) - false / 2)).sum() / (true.sum() * false.sum()))
