"""Groups a recording's windows by voice, without being told how many voices there are."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

Floats = NDArray[np.floating]
Labels = NDArray[np.intp]
# Comparing every pair is quadratic, so a long recording is first grouped a block at a time.
BLOCK_WINDOWS = 1500
RELIABLE_MS = 1200
# Cosine distances within which windows, and then whole groups, are one voice.
TIGHT = 0.24
# Closer than this, they are the same sound played again, which says nothing new about its voice.
REPLAYED = 0.06
SAME_VOICE = 0.07
# How far two windows of one voice usually are from each other.
USUAL_SCATTER = 0.27
SCATTER_PRIOR_PAIRS = 6
# One voice differs from sentence to sentence, so a group with little speech has to stand out more:
# by this over its length, up to a limit.
FEW_MS = 500
FEW_ALLOWANCE = 0.16
# What a change of speaker costs, as a loss of similarity, in mid-speech and at a pause.
CHANGE_COST, CHANGE_AT_PAUSE_COST = 0.12, 0.04
ROUNDS = 3


def cluster(vectors: Floats, spans: NDArray[np.int64], heard_ms: Floats, scale: float) -> Labels:
    """Speakers are numbered from 0 as they first appear. Distances are divided by `scale`."""
    reliable = np.flatnonzero(heard_ms >= min(RELIABLE_MS, float(np.median(heard_ms))))
    spoken_ms = spans[:, 1] - spans[:, 0]
    _, fresh = np.unique(_groups(vectors[reliable], REPLAYED * scale), return_index=True)
    reliable = reliable[np.sort(fresh)]
    labels = np.zeros(len(vectors), np.intp)
    labels[reliable] = _groups(vectors[reliable], TIGHT * scale)
    follows_pause = np.r_[True, spans[1:, 0] > spans[:-1, 1]]
    costs = np.where(follows_pause, CHANGE_AT_PAUSE_COST, CHANGE_COST) * scale
    trust = (heard_ms / heard_ms.max())[:, None]
    for _ in range(ROUNDS):
        centres = _merge(vectors[reliable], labels[reliable], spoken_ms[reliable], scale)
        labels = _best_path(vectors @ centres.T * trust, costs)
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[labels]


def _groups(vectors: Floats, within: float) -> Labels:
    labels = np.zeros(len(vectors), np.intp)
    for block in np.array_split(np.arange(len(vectors)), len(vectors) // BLOCK_WINDOWS + 1):
        if len(block) > 1:
            tree = linkage(vectors[block], "average", "cosine")
            labels[block] = labels.max() + fcluster(tree, within, "distance")
    return labels


def _merge(vectors: Floats, labels: Labels, spoken_ms: NDArray[np.int64], scale: float) -> Floats:
    """Join the closest groups until all are distinct voices, and return their centres."""
    _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), vectors.shape[1]))
    np.add.at(sums, labels, vectors)
    sizes, lengths = counts.astype(float), np.bincount(labels, spoken_ms)
    while len(sums) > 1:
        # A small group's mean is mostly noise, which makes it seem far from everything. Dividing
        # by how alike its own windows are takes that out.
        pairs = sizes * (sizes - 1)
        usual = SCATTER_PRIOR_PAIRS * (1 - USUAL_SCATTER * scale)
        alike = ((sums**2).sum(axis=1) - sizes + usual) / (pairs + SCATTER_PRIOR_PAIRS)
        centres = sums / (sizes * np.sqrt(alike))[:, None]
        allowance = np.minimum(FEW_MS / lengths, FEW_ALLOWANCE)
        distance = (1 - centres @ centres.T) / scale - np.maximum.outer(allowance, allowance)
        np.fill_diagonal(distance, np.inf)
        # Every pair of mutual nearest neighbours is joined at once.
        nearest, own = distance.argmin(axis=1), np.arange(len(sums))
        joins = (nearest[nearest] == own) & (own < nearest) & (distance.min(axis=1) < SAME_VOICE)
        if not joins.any():
            break
        for totals in (sums, sizes, lengths):
            totals[nearest[joins]] += totals[joins]
        sums, sizes, lengths = sums[~joins], sizes[~joins], lengths[~joins]
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def _best_path(similarity: Floats, change_costs: Floats) -> Labels:
    """The Viterbi path: each window's speaker, with a price on every change."""
    stays = np.zeros(similarity.shape, bool)
    leaders = np.zeros(len(similarity), np.intp)
    scores = np.zeros(similarity.shape[1])
    for step, row in enumerate(similarity):
        leaders[step] = scores.argmax()
        after_change = scores[leaders[step]] - change_costs[step]
        stays[step] = scores >= after_change
        scores = np.maximum(scores, after_change) + row
    labels, label = np.zeros(len(similarity), np.intp), int(scores.argmax())
    for step in reversed(range(len(similarity))):
        labels[step] = label
        label = label if stays[step, label] else leaders[step]
    return labels
