"""How a setting is declared. The TOML reader, the command line, the panel and the docs all read this."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

Kind = Literal["span", "whole_span", "number", "whole", "switch", "choice", "paths"]


class Span(NamedTuple):
    """A range that is sampled evenly. Equal ends pin it to one value."""

    low: float
    high: float

    def sample(self, rng: np.random.Generator) -> float:
        """Always draws one number, so that pinning a range does not shift later choices."""
        return self.low + (self.high - self.low) * rng.random()

    def count(self, rng: np.random.Generator) -> int:
        """A whole number, both ends included."""
        return int(self.low + (self.high - self.low + 1) * rng.random())


@dataclass(frozen=True)
class Declaration:
    kind: Kind
    default: Any
    help: str
    unit: str = ""
    limits: tuple[float, float] = (0, 1)
    choices: tuple[str, ...] = ()


def _declare(declaration: Declaration) -> Any:
    return field(default=declaration.default, metadata={"declaration": declaration})


def span(low: float, high: float, limits: tuple[float, float], unit: str, help: str) -> Span:
    return _declare(Declaration("span", Span(float(low), float(high)), help, unit, limits))


def whole_span(low: int, high: int, limits: tuple[int, int], help: str) -> Span:
    return _declare(Declaration("whole_span", Span(low, high), help, "", limits))


def number(default: float, limits: tuple[float, float], unit: str, help: str) -> float:
    return _declare(Declaration("number", float(default), help, unit, limits))


def share(default: float, help: str) -> float:
    """A probability or a fraction."""
    return number(default, (0, 1), "", help)


def whole(default: int, limits: tuple[int, int], unit: str, help: str) -> int:
    return _declare(Declaration("whole", default, help, unit, limits))


def switch(default: bool, help: str) -> bool:
    return _declare(Declaration("switch", default, help))


def choice(default: str, choices: tuple[str, ...], help: str) -> str:
    return _declare(Declaration("choice", default, help, choices=choices))


def paths(help: str) -> tuple[str, ...]:
    """Files or folders. In a preset they are relative to the preset's own folder."""
    return _declare(Declaration("paths", (), help))
