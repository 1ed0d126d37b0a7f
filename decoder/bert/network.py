from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from decoder import cores
from decoder.sessions import open_session

BATCH_TOKENS = 768
# Someone is waiting for a search, and so little work holds no other model up.
QUERY_TOKENS = 128


class Bert:
    def __init__(self, folder: Path, threads: int, max_tokens: int) -> None:
        self._session = open_session(folder / "bert.onnx", threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def rank_of(self, word: str) -> float:
        """Its place in the vocabulary, which has the commonest first."""
        return float(self._tokenizer.token_to_id(word) or "inf")

    def read(self, texts: Sequence[str]) -> list[tuple[Encoding, NDArray[np.float32]]]:
        """Each text's tokens, and a row of results for each token."""
        encodings = [self._tokenizer.encode(text) for text in texts]
        results: dict[int, NDArray[np.float32]] = {}
        for batch in _batches([len(encoding) for encoding in encodings]):
            tokens = np.zeros((len(batch), len(encodings[batch[0]])), np.int64)
            mask = np.zeros(tokens.shape, np.int32)
            for row, index in enumerate(batch):
                ids = encodings[index].ids
                tokens[row, : len(ids)], mask[row, : len(ids)] = ids, 1
            with nullcontext() if tokens.size <= QUERY_TOKENS else cores.turn():
                [rows] = self._session.run(None, {"tokens": tokens, "mask": mask})
            results |= {i: row[: len(encodings[i])] for i, row in zip(batch, rows, strict=True)}
        return [(encoding, results[index]) for index, encoding in enumerate(encodings)]


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Texts of like length together, the longest first, so that little is padding."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while order:
        size = max(1, BATCH_TOKENS // lengths[order[0]])
        yield order[:size]
        order = order[size:]
