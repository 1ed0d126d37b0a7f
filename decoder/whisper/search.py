"""A beam search that is only as wide as the model is unsure.

Each hypothesis costs a row of the batch at every step. So a rival is dropped as soon as it is far
behind, or has rejoined a better one, and most steps have a single row.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from decoder.whisper.network import Floats

LOOP_REPEATS = 4
LOOP_MIN_TOKENS = 24
# In natural-log units of probability, for each hypothesis that the beam has room for.
MARGIN_PER_WIDTH = 0.35
# Without it, whichever hypothesis leaves a word out would win.
TOKEN_BONUS = 0.2
REJOINED_TOKENS = 3
REJOIN_REACH = 4


@dataclass
class Hypothesis:
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    # Once it has ended, one more than there are tokens: the query that predicted the end.
    queries: list[Floats] = field(default_factory=list)

    def score(self, length: int | None = None) -> float:
        logprobs = self.logprobs[:length]
        return sum(logprobs) + TOKEN_BONUS * len(logprobs)

    def cut_loop(self) -> bool:
        """If the tokens end in a phrase said over and over, keep its first saying alone."""
        tokens = self.tokens
        for period in range(1, len(tokens) // LOOP_REPEATS + 1):
            length = max(period * LOOP_REPEATS, LOOP_MIN_TOKENS)
            if length <= len(tokens) and tokens[-length:-period] == tokens[period - length :]:
                keep = len(tokens) - length + period
                del tokens[keep:], self.logprobs[keep:], self.queries[keep + 1 :]
                return True
        return False

    def shared_with(self, other: "Hypothesis") -> int:
        pairs = enumerate(zip(self.tokens, other.tokens, strict=False))
        return next((place for place, (a, b) in pairs if a != b), len(self.tokens))


class Search:
    def __init__(self, width: int, end_token: int, max_tokens: int) -> None:
        self.width, self._end_token, self._max_tokens = width, end_token, max_tokens
        self.live = [Hypothesis()]
        self.result: Hypothesis | None = None

    def advance(self, logprobs: list[Floats], queries: list[Floats]) -> list[int]:
        """Given each live hypothesis's prediction, return the parent of each that lives on."""
        scores = [hypothesis.score() for hypothesis in self.live]
        best = max(score + float(each.max()) for score, each in zip(scores, logprobs, strict=True))
        least = best - MARGIN_PER_WIDTH * self.width
        candidates = sorted(
            (-score - float(each[token]), parent, int(token))
            for parent, (score, each) in enumerate(zip(scores, logprobs, strict=True))
            for token in np.flatnonzero(each >= least - score)
        )
        for hypothesis, query in zip(self.live, queries, strict=True):
            hypothesis.queries.append(query.copy())
        _, parent, token = candidates[0]
        leader = self.live[parent]
        if token == self._end_token or len(leader.tokens) >= self._max_tokens or leader.cut_loop():
            self.result, self.live = leader, []
            return []
        going_on = [(p, token) for _, p, token in candidates if token != self._end_token]
        children = [
            (p, _extended(self.live[p], token, float(logprobs[p][token])))
            for p, token in going_on[: self.width]
        ]
        for (_, one), (_, other) in combinations(list(children), 2):
            beaten = _beaten_on_rejoining(one, other) or _beaten_on_rejoining(other, one)
            if len(children) > 1:
                children = [child for child in children if child[1] is not beaten]
        self.live = [child for _, child in children]
        return [parent for parent, _ in children]


def _extended(parent: Hypothesis, token: int, logprob: float) -> Hypothesis:
    return Hypothesis([*parent.tokens, token], [*parent.logprobs, logprob], list(parent.queries))


def _beaten_on_rejoining(one: Hypothesis, ahead: Hypothesis) -> Hypothesis | None:
    """If `one` now says what `ahead` lately said, the one that came there by the worse way."""
    tail, length = one.tokens[-REJOINED_TOKENS:], len(one.tokens)
    earliest = max(length - REJOIN_REACH, one.shared_with(ahead) + REJOINED_TOKENS)
    for end in range(length, earliest - 1, -1):
        if ahead.tokens[end - REJOINED_TOKENS : end] == tail:
            return one if one.score() < ahead.score(end) else ahead
    return None
