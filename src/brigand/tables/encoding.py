"""From a table's columns to features: numbers scaled, categories one-hot, rows of length 1."""

import functools
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from brigand.core.checks import Floats
from brigand.core.errors import InputError, unknown
from brigand.tables.table import MISSING, Table, category_key, says

MAX_FEATURES = 4096
MAX_CELLS = 2**30  # rows × features: 8 GB of floats
REACH = 2.5  # an undeclared range is the mean, give or take this many standard deviations

_NUMBER = float, int, np.integer, np.floating


@dataclass(frozen=True)
class Numbers:
    """Maps [low, high] to [-REACH, REACH] and clips. An empty cell is 0, and may raise a flag."""

    name: str
    low: float
    high: float
    flagged: bool

    @property
    def width(self) -> int:
        return 1 + self.flagged

    def encode(self, table: Table, features: Floats) -> None:
        values = _numbers(table, self.name).to_numpy()
        features[:, 0] = np.nan_to_num(self._scaled(values.clip(self.low, self.high)))
        if self.flagged:
            features[:, 1] = np.isnan(values)

    def features(self, value: Any) -> list[float]:
        """The same for one value, of a declared range."""
        if value is None:
            return [0.0]
        if type(value) is bool or not isinstance(value, _NUMBER) or not -np.inf < value < np.inf:
            raise InputError(f"{self.name} = {reprlib.repr(value)}: should be a finite number")
        clipped = self.low if value < self.low else self.high if value > self.high else value
        return [self._scaled(float(clipped))]

    def _scaled(self, clipped: Any) -> Any:
        middle, half = self.low / 2 + self.high / 2, self.high / 2 - self.low / 2
        return REACH * ((clipped - middle) / (half or 1))


@dataclass(frozen=True)
class Categories:
    """One-hot, less the mean 1/k, so that a row's length goes to what differs. Empty is all 0."""

    name: str
    values: list[str]

    @property
    def width(self) -> int:
        return len(self.values)

    def encode(self, table: Table, features: Floats) -> None:
        codes = table.codes(self.name, self.values)
        features[codes >= 0] = -1 / max(self.width, 1)
        features[np.flatnonzero(codes >= 0), codes[codes >= 0]] += 1

    def features(self, value: Any) -> list[float]:
        """The same for one value."""
        if value is None:
            return [0.0] * self.width
        place = self._places.get(str(value).lower())  # the usual spellings are quick
        if place is None and (place := self._places.get(_key(value))) is None:
            raise unknown(self.name, str(value)[:60], self.values)
        features = [-1 / self.width] * self.width
        features[place] += 1
        return features

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        keys = category_key(pl.Series(self.values)).to_list() + list(map(str.lower, self.values))
        return {key: place % self.width for place, key in enumerate(keys)}


def _key(value: Any) -> str:
    return str(category_key(pl.Series([str(value).encode(errors="replace").decode()]))[0])


def _gaps(table: Table, name: str) -> pl.Series:
    """Among numbers these two mean a gap too; elsewhere they may be a category."""
    return says(table.cells(name), [*MISSING, "-", "none"])


def _numbers(table: Table, name: str) -> pl.Series:
    numbers = table.parse(name).fill_nan(None)
    if numbers.has_nulls() or not numbers.is_finite().all():
        bad = ~numbers.is_finite().fill_null(False) & ~_gaps(table, name)
        table.refuse(name, bad, "is not a number; correct it, or list the column under categories")
    return numbers


def observed(table: Table, name: str) -> Numbers | Categories:
    """A column's encoding, read off its own cells. It is numeric if most of them are."""
    if not table.looks_numeric(name, among=~_gaps(table, name)):
        return Categories(name, table.distinct(name))
    numbers = _numbers(table, name)
    values = numbers.drop_nulls().to_numpy()
    table.refuse(name, numbers.abs() > 1e100, "is too large")
    mean, reach = float(values.mean()), REACH * float(values.std())
    return Numbers(name, mean - reach, mean + reach, numbers.has_nulls())


def encode(table: Table, columns: list[Numbers | Categories]) -> Floats:
    """The columns' features and a constant, each row scaled to length 1."""
    width = 1 + sum(column.width for column in columns)
    if width > MAX_FEATURES or width * table.places.size > MAX_CELLS:
        widest = max(columns, key=lambda column: column.width)
        raise table.error(
            f"it makes {width:,} features, over the limit of {MAX_FEATURES:,}, or of {MAX_CELLS:,} "
            f"in all rows; column {widest.name!r} makes {widest.width:,}, and could go under ignore"
        )

    features, at = np.zeros((table.places.size, width)), 1
    features[:, 0] = 1
    for column in columns:
        column.encode(table, features[:, at : at + column.width])
        at += column.width
    features /= np.sqrt(np.einsum("ij,ij->i", features, features))[:, None]
    return features
