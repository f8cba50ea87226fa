"""Name a cell by all that its numbers depend on, so that saved runs can never be stale."""

import functools
import hashlib
import inspect
import sys
import threading
import types
from typing import Any

import cloudpickle
import numpy as np

from brigand.core.engine import digest, names_in, reduced
from brigand.core.game import Game, Run
from brigand.experiments.packing import PACKAGE, is_users
from brigand.experiments.plan import Cell

BOOKKEEPING = {"__dict__", "__weakref__", "_abc_impl", "__firstlineno__", "__slotnames__"}


@functools.cache
def code_version() -> str:
    """Of brigand's source, and of the Python, NumPy and Numba under it."""
    return digest(*(path.read_text("utf-8") for path in sorted(PACKAGE.rglob("*.py"))))


def fingerprint(cell: Cell, rehearsed: Run) -> str | None:
    """The run stands for whatever a constructor read. None if the cell cannot be pickled."""
    hashed = hashlib.sha256(code_version().encode())
    setup = cell.setup()
    parts = cell.scene.game, setup.policy, setup.arguments, cell.seed, cell.leap, cell.scene.horizon
    try:
        _Describer(types.SimpleNamespace(write=hashed.update)).dump((parts, rehearsed.learners))
    except Exception:  # the user's objects can refuse in any way
        return None
    return hashed.hexdigest()[:32]


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes the user's code out in full, the same in every process. It is never read back."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Game):  # its data, and not the path that it came from
            return str, (value.kind,), {k: v for k, v in vars(value).items() if k != "arguments"}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            content = hashlib.sha256(value.ravel().view(np.uint8).data)
            return str, (f"{value.dtype} {value.shape} {content.hexdigest()}",)
        if isinstance(value, type(threading.RLock())):
            return str, ()
        if isinstance(value, types.CodeType):  # with no line numbers, and what it imports late
            imported = [sys.modules.get(name) for name in names_in(value)]
            return str, (digest(value),), list(filter(is_users, imported))
        if is_users(value):
            return str, (), {k: v for k, v in vars(value).items() if not k.startswith("__")}
        if inspect.isclass(value) and _is_own(value):
            members = {k: v for k, v in vars(value).items() if k not in BOOKKEEPING}
            return str, (value.__qualname__,), (value.__bases__, members)
        if inspect.isfunction(value) and _is_own(value):
            code, scope = value.__code__, value.__globals__
            reached = {name: scope[name] for name in names_in(code) if name in scope}
            defaults = value.__defaults__, value.__kwdefaults__
            return str, (), (code, defaults, value.__closure__, reached)
        return reduced(value) or super().reducer_override(value)


def _is_own(value: Any) -> bool:
    module = sys.modules.get(value.__module__)
    return module is None or value.__module__ == "__main__" or is_users(module)
