"""The one reader of users' tables. Every error names the file, the place and the cause."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BeforeValidator

from brigand.core.checks import Floats, Ints
from brigand.core.errors import InputError, at, unknown
from brigand.tables.delimited import read_delimited

Name = Annotated[
    str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float | np.integer) else v)
]

MISSING = ["na", "n/a", "nan", "null", "?", "#n/a", "#div/0!"]
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def listed(names: list[str] | str | None) -> list[str]:
    """A key that takes one name or several, as a list."""
    return [names] if isinstance(names, str) else names or []


def keys_of(source: Any) -> dict[str, Any]:
    """`{ file = ..., ... }` as given, or made from a bare path or data frame."""
    return (
        {str(k): v for k, v in source.items()} if isinstance(source, Mapping) else {"file": source}
    )


def category_key(cells: pl.Series) -> pl.Series:
    """What makes two cells one category: `Yes` is `YES`, and `3` is `3.0`."""
    spellings = cells.unique().drop_nulls()  # a long column has few
    keys = spellings.str.normalize("NFKC").str.to_lowercase()
    scientific = keys.str.extract(r"^-?\d(\.\d+)?e[+-]\d\d$", 0)  # as NumPy and Excel write
    keys = scientific.cast(pl.Float64).cast(pl.String).fill_null(keys)
    for pattern, plain in (
        (r"^(-?\d*),(\d+)$", "$1.$2"),
        (r"^(-?)\.(\d+)$", "${1}0.$2"),
        (r"^(-?\d+\.\d*?)0*$", "$1"),
        (r"^(-?)0*(\d+)\.?$", "$1$2"),
    ):
        keys = keys.str.replace(pattern, plain)
    return keys.gather(cells.cast(pl.Enum(spellings)).to_physical())


def says(cells: pl.Series, words: list[str]) -> pl.Series:
    """Which cells are empty, or one of `words` in any letter case."""
    return cells.str.contains(f"(?i)^(?:{'|'.join(map(pl.escape_regex, words))})$").fill_null(True)


def read_table(source: Any, wanted: dict[str, bool] | None = None) -> "Table":
    """Read CSV or TSV (plain or gzipped), Parquet, a data frame or a 2-D array.

    To save time on a long file, `wanted` may name the only columns needed, and which are numbers.
    """
    if not isinstance(source, str | os.PathLike):
        with at("the data frame"):
            frame = _frame(source)
            return _tidy("the data frame", frame.columns, frame)
    path = Path(source)
    with at(path):
        try:
            if path.suffix.lower() in (".parquet", ".pq"):
                frame = pl.read_parquet(path.read_bytes())
                return _tidy(str(path), frame.columns, frame)
            return _tidy(str(path), *read_delimited(path, wanted or {}))
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
        except pl.exceptions.PolarsError as error:
            raise InputError(f"it cannot be read: {str(error).splitlines()[0]}") from None


def _frame(source: Any) -> pl.DataFrame:
    try:
        if isinstance(source, pl.DataFrame | pl.LazyFrame):
            return source.lazy().collect()
        if hasattr(source, "isna"):  # pandas; Polars' own conversion would need PyArrow
            columns = {
                str(name): c.astype(object).where(c.notna(), None) for name, c in source.items()
            }
            return pl.DataFrame({name: c.tolist() for name, c in columns.items()}, strict=False)
        array = np.array(source, float)
        return pl.DataFrame(array, [str(c) for c in range(array.shape[1])], orient="row")
    except (TypeError, ValueError, IndexError, pl.exceptions.PolarsError):
        raise InputError(
            f"expected a path, a data frame or a 2-D array, not {type(source).__name__}"
        ) from None


def _tidy(
    name: str,
    header: list[str],
    cells: pl.DataFrame,
    preamble: list[str] | None = None,
    separator: str = "",
) -> "Table":
    """Trim the cells, and drop empty rows, empty unnamed columns and an unnamed row index."""
    cells = cells.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    filled = (
        cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        if cells.width
        else pl.Series([], dtype=pl.Boolean)
    )
    first = 1 if preamble is None else len(preamble) + 2
    places = np.flatnonzero(filled.to_numpy()) + first
    if not places.size:
        raise InputError("it has no rows of data")
    unit = "row" if preamble is None else "line"
    if (
        preamble is not None
        and len(
            named := [
                (c, t)
                for c, t in zip(cells.columns, header, strict=True)
                if t and cells[c].dtype == pl.String
            ]
        )
        > 1
    ):
        again = cells.select(pl.all_horizontal(pl.col(c) == t for c, t in named)).to_series()
        if again.any() and not all(title.isdigit() for _, title in named):
            raise InputError(f"line {again.arg_true()[0] + first} repeats the header")
    columns: dict[str, pl.Series] = {}
    for title, column in zip(header, cells if filled.all() else cells.filter(filled), strict=True):
        if title.strip() in columns:
            raise InputError(f"two columns are named {title!r}; is the header row missing?")
        if title.strip():
            columns[title.strip()] = column
        elif column.is_not_null().any() and (columns or not _is_index(column)):
            place = places[column.is_not_null().arg_true()[0]]
            raise InputError(f"{unit} {place} has a cell in a column that the header does not name")
    return Table(name, columns, places, unit, separator, preamble or [])


def _ungrouped(column: pl.Series) -> pl.Series:
    """Without its thousands marks, if a cell such as 1,234.5 or 1.234,5 shows which they are."""
    for mark, point in (",", r"\."), (r"\.", ","), (r"[\s']", "[.,]"):
        grouped = rf"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+"
        if column.str.contains(rf"{grouped}{point}\d+$").any():
            marked = column.str.contains(rf"{grouped}({point}\d+)?$").fill_null(False)
            return column.str.replace_all(mark, "").zip_with(marked, column)
    return column


def _is_index(column: pl.Series) -> bool:
    fractions = column.cast(pl.String).str.contains(r"^-?\d*[.,]\d+$")
    return bool(column.is_unique().all() and not fractions.any())


@dataclass(frozen=True)
class Table:
    """Named columns. A name matches whatever its letter case, unless that is ambiguous."""

    name: str
    columns: dict[str, pl.Series]
    places: Ints  # of each row, as the user would count
    unit: str
    separator: str
    preamble: list[str] = field(default_factory=list)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    def _matches(self, name: str) -> list[str]:
        alike = [title for title in self.columns if title.casefold() == name.strip().casefold()]
        return [name] if name in self.columns else alike

    def has(self, name: str) -> bool:
        return bool(self._matches(name))

    def find(self, name: str) -> str:
        if len(matches := self._matches(name)) != 1:
            hint = "" if self.preamble or not self.separator else " (line 1 was read as the header)"
            raise self.error(f"{unknown('column', name, self.columns)}{hint}")
        return matches[0]

    def other_columns(self, names: Iterable[str]) -> list[str]:
        taken = set(map(self.find, names))
        return [name for name in self.columns if name not in taken]

    def refuse(self, name: str, bad: pl.Series, cause: str) -> None:
        """Raise an error for the first cell of column `name` that is `bad`, if any is."""
        if bad.any():
            row, title = bad.arg_true()[0], self.find(name)
            cell = self.columns[title][row]
            problem = "the cell is empty" if cell is None else f"{cell!r} {cause}"
            raise self.error(f"{self.unit} {self.places[row]}, column {title!r}: {problem}")

    def cells(self, name: str) -> pl.Series:
        """A column as text, with null for an empty cell."""
        column = self.columns[self.find(name)]
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise self.error(f"column {name!r} holds {column.dtype}, not numbers or text")
        return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)

    def blank(self, name: str) -> pl.Series:
        """Which cells are empty, or say that the value is missing."""
        return says(self.cells(name), MISSING)

    def text(self, name: str) -> pl.Series:
        """A column with no empty cell, as text."""
        cells = self.cells(name)
        self.refuse(name, cells.is_null(), "")
        return cells

    def renamed(self, name: str, changes: dict[str, str]) -> "Table":
        """The table with some values of one column replaced."""
        cells, old = self.cells(name), category_key(pl.Series(list(changes), dtype=pl.String))
        for value, found in zip(changes, old.is_in(category_key(cells).to_list()), strict=True):
            if not found:
                raise self.error(str(unknown(f"value of {name!r}", value, self.distinct(name))))
        changed = category_key(cells).replace_strict(
            dict(zip(old, changes.values(), strict=True)), default=None, return_dtype=pl.String
        )
        return replace(self, columns=self.columns | {self.find(name): changed.fill_null(cells)})

    def distinct(self, name: str, allow_empty: bool = True) -> list[str]:
        """The categories in a column: in numeric order, then in alphabetical order."""
        cells = self.cells(name) if allow_empty else self.text(name)
        cells = cells.unique(maintain_order=True).drop_nulls()
        if not allow_empty and says(cells, MISSING).any():
            self.refuse(
                name, self.blank(name), "looks like a missing value; remove its row, or rename it"
            )
        found = pl.DataFrame({"cell": cells, "key": category_key(cells)})
        found = found.unique("key", keep="first", maintain_order=True)
        dotted = found["key"].str.strip_suffix(".")
        doubles = found["cell"].filter((dotted != found["key"]) & dotted.is_duplicated())
        if not allow_empty and len(doubles):
            cause = "also occurs without its full stop; write both alike"
            self.refuse(name, self.cells(name).is_in(doubles.to_list()), cause)
        order = pl.col("key").cast(pl.Float64, strict=False), "key"
        return found.sort(*order, nulls_last=True)["cell"].to_list()

    def codes(self, name: str, categories: list[str]) -> Ints:
        """The position of each cell among `categories`, or -1 for an empty cell."""
        cells, keys = self.cells(name), category_key(pl.Series(categories, dtype=pl.String))
        if not keys.is_unique().all():
            raise self.error(f"two categories of {name!r} differ only in how they are written")
        spellings = cells.unique().drop_nulls()
        places = category_key(spellings).replace_strict(
            keys, range(len(keys)), default=-1, return_dtype=pl.Int64
        )
        codes = places.gather(cells.cast(pl.Enum(spellings)).to_physical()).fill_null(-1)
        self.refuse(
            name, (codes < 0) & cells.is_not_null(), "is not one of its declared categories"
        )
        return codes.to_numpy()

    def looks_numeric(self, name: str, among: pl.Series) -> bool:
        digits = (
            self.cells(name)
            .filter(among)
            .str.contains(r"^[+\-−]?\p{Sc}?\s?[.,]?\d[\d.,'\s]*([eE][+-]?\d+)?\s?[%\p{Sc}]?$")
        )
        return 2 * digits.sum() > len(digits)

    def times(self, name: str) -> pl.Series:
        iso = self.text(name).str.replace(" ", "T").str.strip_suffix("Z")
        times = iso.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", strict=False)
        self.refuse(name, times.is_null(), "is not a time like 2018-01-11T16:32:22")
        return times

    def parse(self, name: str) -> pl.Series:
        """A column as floats, with null for each cell that is not a number."""
        column = self.columns[self.find(name)]
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return column.cast(pl.Float64)
        column = self.cells(name)
        numbers = column.cast(pl.Float64, strict=False)
        if numbers.null_count() > column.null_count():
            column = _ungrouped(column)
            numbers = column.cast(pl.Float64, strict=False)
        if self.separator == ";" and (points := column.str.contains(".", literal=True)).any():
            doubtful = column.str.contains(_THOUSANDS.replace(",\\d{3}", "\\.\\d{3}"))
            if doubtful.sum() == points.sum() < column.count():
                self.refuse(
                    name, doubtful, "may be thousands or decimals; write it without the point"
                )
        if numbers.null_count() == column.null_count():
            return numbers
        commas = column.str.contains(",", literal=True)
        doubtful = column.str.contains(_THOUSANDS)
        if self.separator != ";" and doubtful.sum() == commas.sum():
            self.refuse(name, doubtful, "may be thousands or decimals; write it without the comma")
        if commas.any():
            points = column.str.contains(".", literal=True) & numbers.is_not_null()
            self.refuse(name, points, "has a point, but other cells have decimal commas")
        spelled = column.str.to_lowercase().replace({"true": "1", "false": "0"})
        return spelled.str.replace_many([",", "−"], [".", "-"]).cast(pl.Float64, strict=False)

    def numbers(
        self, name: str, within: tuple[float, float] = (-np.inf, np.inf), hint: str = ""
    ) -> Floats:
        """A column in which every cell is a finite number `within` a range."""
        numbers, (low, high) = self.parse(name), within
        values = numbers.to_numpy()
        least, most = values.min(), values.max()  # NaN if any cell is
        if not (low <= least <= most <= high and np.isfinite([least, most]).all()):
            self.refuse(name, ~numbers.is_finite().fill_null(False), f"is not a number{hint}")
            outside = ~numbers.is_between(low, high)
            self.refuse(name, outside, f"is outside [{low:g}, {high:g}]{hint}")
        return values

    def refuse_missing_header(self, names: list[str]) -> None:
        """Columns may be numbered, but not in a way that could as well be a row of data."""
        numbers = pl.Series(names).str.replace(",", ".").cast(pl.Float64, strict=False)
        if not self.separator or numbers.has_nulls():
            return
        if any(self.separator in line.strip(self.separator) for line in self.preamble):
            raise self.error(f"the names above line {len(self.preamble) + 1} do not fit its cells")
        if numbers.is_between(-1, 1).all() and names != ["0", "1"][: len(names)]:
            raise self.error("its top row looks like data; add a row that names the columns")
