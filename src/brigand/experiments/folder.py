"""The folder that a run leaves. An earlier result is replaced only by one that contains it."""

import contextlib
import io
import itertools
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from brigand.core.errors import InputError
from brigand.experiments import file
from brigand.experiments.archive import Archive
from brigand.experiments.runner import Runner

if TYPE_CHECKING:
    from brigand.experiments.result import Result

ARCHIVE = "resume.db"


@contextlib.contextmanager
def reserved(chosen: Path | None, default: Path) -> Iterator[Archive]:
    """Claim a folder before a long run, and give it back if the run leaves nothing.

    By default an unfinished folder is resumed. A finished one is left alone, but lends its runs.
    """
    existed = chosen is not None and os.path.exists(chosen)  # noqa: PTH110  # it never raises
    archive = earlier = None if chosen else _latest(default)
    if archive is None or archive.note("finished"):
        folder = chosen or _fresh(default)
        resumable = os.path.exists(folder / ARCHIVE)  # noqa: PTH110
        archive = Archive((folder if resumable else claim(folder)) / ARCHIVE, earlier)
    try:
        yield archive
    finally:
        unused = archive.is_empty() and not archive.note("files")
        for opened in {archive, earlier or archive}:
            opened.close()
        if unused:
            archive.path.unlink()
            if not existed and not any(archive.path.parent.iterdir()):
                archive.path.parent.rmdir()


def _names(stem: Path) -> Iterator[Path]:
    yield stem
    yield from (stem.with_name(f"{stem.name}-{number}") for number in itertools.count(2))


def _latest(stem: Path) -> Archive | None:
    for folder in list(itertools.takewhile(os.path.exists, _names(stem)))[::-1]:
        if os.path.exists(folder / ARCHIVE):  # noqa: PTH110
            with contextlib.suppress(InputError):  # in use, or damaged
                return Archive(folder / ARCHIVE)
    return None


def check_contained(archive: Archive, runner: Runner) -> None:
    """Refuse, before any run is played, to replace a result that this one will not contain."""
    keys = {job.key for job in runner.jobs} - {None}
    before = archive.note("finished")
    if before and (before["runs"] > runner.experiment.runs or not keys >= set(before["keys"])):
        raise InputError(
            f"{archive.path.parent} is not empty: it has a result that this experiment does not "
            "contain; choose a new folder, or remove that one"
        )


def publish(result: "Result", archive: Archive, runner: Runner) -> Path:
    """Write the result beside its archive, in place of the files that the last one wrote."""
    folder, files = archive.path.parent, dict(contents(result))
    stale = set(archive.note("files") or ())
    archive.set_note("files", sorted(stale | files.keys()))
    for path in folder.iterdir():
        if path.name in stale:
            with _writing(path):
                path.unlink()
    page = write(files, folder)
    keys = [job.key for job in runner.jobs]
    archive.set_note("finished", {"keys": keys, "runs": runner.experiment.runs})
    return page


def _fresh(stem: Path) -> Path:
    """Make the first of `stem`, `stem-2`, `stem-3`, ... that does not exist."""
    with _writing(stem):
        stem.parent.mkdir(parents=True, exist_ok=True)
        for folder in _names(stem):
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


def claim(folder: Path) -> Path:
    """Make sure that `folder` exists, is empty and can be written to."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; choose a new folder, or remove that one")
        tempfile.TemporaryFile(dir=folder).close()
    return folder


def write(files: dict[str, bytes], folder: Path) -> Path:
    for name, content in files.items():
        with _writing(folder / name), (folder / name).open("xb") as stream:
            stream.write(content)
    return folder / "report.html"


def contents(result: "Result") -> Iterator[tuple[str, bytes]]:
    from brigand.core.style import styled
    from brigand.experiments import report

    yield "summary.csv", _spreadsheet(result.summary())
    yield "runs.parquet", _bytes(result.runs().write_parquet)
    yield "curves.parquet", _bytes(result.curves().write_parquet)
    yield "experiment.toml", file.dumps(result.experiment).encode()
    pictures = []
    for name, figure in result.figures().items():
        with styled():
            png = _bytes(figure.savefig, format="png")
            figure.set_layout_engine("none")  # laid out once is enough
            pdf = _bytes(figure.savefig, format="pdf")
        pictures.append((str(figure.get_label()), png))
        yield from {f"{name}.png": png, f"{name}.pdf": pdf}.items()
    yield "report.html", report.render(result, pictures).encode()


def _bytes(save: Callable[..., object], **options: str) -> bytes:
    buffer = io.BytesIO()
    save(buffer, **options)
    return buffer.getvalue()


def _spreadsheet(frame: pl.DataFrame) -> bytes:
    """CSV in which a label such as `=1+1` stays text."""
    return (
        frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1"))
        .write_csv()
        .encode()
    )


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
