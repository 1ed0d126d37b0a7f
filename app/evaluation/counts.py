from dataclasses import astuple, dataclass
from typing import Self


@dataclass(frozen=True)
class Counts:
    """Two add up field by field."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(sum, zip(astuple(self), astuple(other), strict=True)))
