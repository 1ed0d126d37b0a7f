"""Finds the language of each piece of a window.

Asking the decoder about one piece's frames of the window's encoding is nearly free, but the answer
leans towards the window's main language. So it only picks out suspects, which are then encoded
alone.
"""

import numpy as np

from decoder.protocol import Piece
from decoder.speech.engine import Manner, MultilingualEngine, Ticket
from decoder.speech.guards import is_in_latin_script
from decoder.speech.window import Window

FIRST_CLASS = ("en", "es", "zh", "ar", "ur")
IN_OTHER_SCRIPTS = ("zh", "ar", "ur")
# All in natural-log units of probability.
FIRST_CLASS_BONUS = 1.0
ALREADY_HEARD_BONUS = 2.0
SWITCH_COST = 2.5
EVIDENCE_FLOOR = -6.5
RIVAL_WITHIN = 3
# Of a trial transcript's mean for each token.
TRIAL_WEIGHT = 3

SUSPECT_BELOW = 0.93
MIN_JUDGED_MS = 1200
FULL_EVIDENCE_MS = 3000
MAX_EVIDENCE_WEIGHT = 3


def by_language(
    engine: MultilingualEngine, ticket: Ticket, window: Window, heard_ms: dict[str, int]
) -> list[tuple[Window, str]]:
    """`heard_ms` is the speech so far in the recording, by language."""
    most_heard = max([1, *heard_ms.values()])
    prior = np.array(
        [
            FIRST_CLASS_BONUS * (code in FIRST_CLASS)
            + ALREADY_HEARD_BONUS * heard_ms.get(code, 0) / most_heard
            for code in engine.languages
        ]
    )

    def scores(part: Window) -> np.ndarray:
        return np.asarray(engine.language_logprobs(ticket, part) + prior)

    main = int((overall := scores(window)).argmax())
    evidence = np.zeros((len(window.pieces), len(prior)))
    for index, piece in enumerate(window.pieces):
        length_ms = piece.end_ms - piece.start_ms
        if len(window.pieces) == 1 or length_ms < MIN_JUDGED_MS / 4:
            continue
        logprobs = engine.language_logprobs(ticket, window, index)
        if logprobs[main] < np.log(SUSPECT_BELOW) and length_ms >= MIN_JUDGED_MS:
            logprobs = engine.language_logprobs(ticket, Window([piece]), 0)
        weight = min(length_ms / FULL_EVIDENCE_MS, MAX_EVIDENCE_WEIGHT)
        evidence[index] = weight * (np.maximum(logprobs, EVIDENCE_FLOOR) + prior / 2)
    groups: dict[int, list[Piece]] = {}
    for piece, language in zip(window.pieces, steadiest_path(evidence), strict=True):
        groups.setdefault(language, []).append(piece)
    if len(groups) == 1:
        return [(window, _best_written(engine, ticket, window, overall))]
    parts = [
        (part, _best_written(engine, ticket, part, scores(part)))
        for part in map(Window, groups.values())
    ]
    return parts if len({language for _, language in parts}) > 1 else [(window, parts[0][1])]


def _best_written(
    engine: MultilingualEngine, ticket: Ticket, window: Window, scores: np.ndarray
) -> str:
    """Whisper takes a strong accent for the speaker's own language, and then translates into it.

    So where a first-class language is close behind, each gets a trial.
    """
    least = (best := scores.max()) - RIVAL_WITHIN
    rivals = {
        code: float(score)
        for code, score in zip(engine.languages, scores, strict=True)
        if score == best or (code in FIRST_CLASS and score > least)
    }

    def merit(code: str) -> tuple[bool, float]:
        tried = engine.recognise(ticket, window, code, Manner())
        text = "".join(word.text for word in tried.words)
        is_misfit = not text or (code in IN_OTHER_SCRIPTS and is_in_latin_script(text))
        return not is_misfit, rivals[code] + TRIAL_WEIGHT * tried.mean_logprob

    return max(rivals, key=merit) if len(rivals) > 1 else next(iter(rivals))


def steadiest_path(evidence: np.ndarray) -> list[int]:
    """The language of each piece that best fits the evidence, paying for every switch."""
    scores = [evidence[0]]
    for row in evidence[1:]:
        scores.append(np.maximum(scores[-1], scores[-1].max() - SWITCH_COST) + row)
    path = [int(scores[-1].argmax())]
    for score in reversed(scores[:-1]):
        stays = score[path[-1]] >= score.max() - SWITCH_COST
        path.append(path[-1] if stays else int(score.argmax()))
    return path[::-1]
