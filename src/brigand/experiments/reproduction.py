"""Play the experiments behind the papers' claims, and judge each claim."""

import itertools
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

import polars as pl

from brigand.core.checks import validated
from brigand.core.errors import InputError, at
from brigand.experiments import exports, file, report
from brigand.experiments.archive import Archive
from brigand.experiments.folder import claim, write
from brigand.experiments.papers import PAPERS
from brigand.experiments.papers.claims import Verdict
from brigand.experiments.papers.evidence import Evidence
from brigand.experiments.result import Result
from brigand.experiments.runner import Runner
from brigand.experiments.simulation import Progress, conduct

PaperName = Literal["sic-mmab", "private", "cooperative"]


@validated
def reproduce(
    paper: PaperName | None = None,
    *,
    experiments: Path | str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> "Reproduction":
    """Judge the claims of one paper, or of all three, which takes a few minutes.

    A file in the folder `experiments` takes the place of the bundled one of its name.
    """
    return Trial(paper, experiments).hold(jobs, progress, executor)


class Trial:
    """The experiments of some papers, loaded and checked."""

    def __init__(
        self, paper: str | None, folder: Path | str | None, archive: Archive | None = None
    ) -> None:
        self.claims = [c for name in ([paper] if paper else PAPERS) for c in PAPERS[name].claims]
        self.paths = {name: file.bundled()[name] for c in self.claims for name in c.experiments}
        if folder:
            edited = {p.stem: p for p in Path(folder).glob("*.toml") if p.stem in self.paths}
            if not edited:
                raise InputError(f"{folder} has none of these: {'.toml, '.join(self.paths)}.toml")
            self.paths |= edited
        self.runners = {}
        for name, path in self.paths.items():
            with at(path):
                self.runners[name] = Runner(file.load(path), archive)

    def hold(
        self, jobs: int | None, progress: Progress | None, executor: Executor | None
    ) -> "Reproduction":
        results: dict[str, Result] = {}

        def overall(share: float) -> None:
            (progress or float)((len(results) + share) / len(self.runners))

        for name, runner in self.runners.items():
            with at(self.paths[name]):
                results[name] = conduct(runner, jobs, overall, executor)
        evidence = {name: Evidence(name, result) for name, result in results.items()}
        return Reproduction([c.verdict(evidence) for c in self.claims], results, self.paths)


class Reproduction:
    """A verdict on each claim. `results` has the `Result` of each experiment, by name."""

    def __init__(
        self, verdicts: list[Verdict], results: dict[str, Result], paths: dict[str, Path]
    ) -> None:
        self.verdicts, self.results, self.paths = verdicts, results, paths

    def rows(self) -> list[dict[str, Any]]:
        """A plain dict for each claim."""
        return [
            {
                "paper": verdict.claim.paper,
                "claim": verdict.claim.statement,
                "measured": "; ".join(f"{c.name}: {c.measured}" for c in verdict.checks),
                "rule": "; ".join(f"{c.name}: {c.rule}" for c in verdict.checks if c.rule),
                "holds": verdict.holds,
                "experiments": ", ".join(verdict.claim.experiments),
            }
            for verdict in self.verdicts
        ]

    def summary(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows())

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, figures and files to a new or empty folder. Returns the report."""
        claimed = claim(Path(folder))
        return write(self.files(), claimed)

    def headline(self) -> str:
        return f"{sum(v.holds for v in self.verdicts)} of {len(self.verdicts)} claims hold"

    def table(self) -> list[dict[str, str]]:
        """The verdicts for people."""
        return [
            {
                "paper": row["paper"],
                "claim": row["claim"],
                "measured": "\n".join(c.measured for c in verdict.checks if c.rule),
                "rule": "\n".join(c.rule for c in verdict.checks if c.rule),
                "holds": "yes" if verdict.holds else "NO",
            }
            for row, verdict in zip(self.rows(), self.verdicts, strict=True)
        ]

    def __repr__(self) -> str:
        return f"<Reproduction: {self.headline()}>"

    def _repr_html_(self) -> str:
        shown = ("paper", "claim", "measured", "holds")
        rows = [{key: row[key] for key in shown} for row in self.rows()]
        return exports.page("notebook.html", headline=self.headline(), rows=rows, cautions=[])

    def files(self) -> dict[str, bytes]:
        from brigand.experiments.papers.charts import draw

        files, papers = {"claims.csv": exports.spreadsheet(self.summary())}, []
        for paper, verdicts in itertools.groupby(self.verdicts, lambda v: v.claim.paper):
            found = []
            for number, verdict in enumerate(verdicts, 1):
                pictures = [exports.Illustration.of(draw(chart)) for chart in verdict.charts]
                found.append((f"{paper}-{number}", verdict, pictures))
                for letter, picture in zip("abcdefgh", pictures, strict=False):
                    files |= picture.files(f"{paper}-{number}{letter}")
            papers.append((PAPERS[paper], found))
        files |= {path.name: path.read_bytes() for path in self._experiment_files()}
        page = exports.page(
            "claims.html",
            title="The papers' claims, measured",
            headline=self.headline(),
            papers=papers,
            studies={name: self._study(name) for name in self.results},
        )
        return files | {"report.html": page.encode()}

    def _experiment_files(self) -> Iterator[Path]:
        for name, path in self.paths.items():
            yield from filter(None, [path, file.bundled().get(f"{name}-paper")])

    def _study(self, name: str) -> dict[str, str]:
        result, path = self.results[name], self.paths[name]
        original, full = file.bundled()[name], file.bundled().get(f"{name}-paper")
        edited = path.read_bytes() != original.read_bytes()
        return {
            "title": result.experiment.title,
            "headline": report.headline(result),
            "note": "This is an edited copy of the bundled file." if edited else _note(path),
            "full": _note(full) if full else "",
        }


def _note(path: Path) -> str:
    """The comment at the top of a bundled file."""
    lines = path.read_text("utf-8").splitlines()
    return " ".join(line[2:] for line in itertools.takewhile(lambda line: line[:1] == "#", lines))
