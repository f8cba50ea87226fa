"""Cells and paused runs as bytes, for another process or for later."""

import contextlib
import functools
import io
import os
import site
import sys
import sysconfig
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from brigand.core.engine import reduced

PACKAGE = Path(__file__).parents[1]

_LOCK = type(threading.RLock())
_registering = threading.Lock()


def is_users(module: ModuleType | None) -> bool:
    """Whether `module` is the user's own code, which a worker may not have."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and file.endswith(".py") and not file.startswith(_installed())


@functools.cache
def _installed() -> tuple[str, ...]:
    folders = sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()
    return tuple(f"{folder}{os.sep}" for folder in (*folders, PACKAGE))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Views stay views. A private policy is copied too, which is safe as its noise is seeded."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _LOCK):
            return threading.RLock, ()
        if type(value) is np.ndarray and not value.dtype.hasobject:
            root = value
            while isinstance(root.base, np.ndarray):
                root = root.base
            if root is not value and root.flags.forc and type(root) is np.ndarray:
                offset = value.ctypes.data - root.ctypes.data
                form = value.shape, value.dtype, offset, value.strides
                return _view, (root, *form, value.flags.writeable)
        return reduced(value) or super().reducer_override(value)


def _view(
    root: np.ndarray, shape: Any, dtype: Any, offset: int, strides: Any, writeable: bool
) -> np.ndarray:
    view = np.ndarray(shape, dtype, root.ravel("K"), offset, strides)
    view.flags.writeable = writeable and root.flags.writeable
    return view


def pack(value: Any) -> bytes:
    """For a process that can import what this one has."""
    buffer = io.BytesIO()
    _Packer(buffer).dump(value)
    return buffer.getvalue()


def pack_with_code(value: Any) -> bytes:
    """For a process that has brigand, but none of the user's files."""
    with _registering, contextlib.ExitStack() as stack:
        for module in set(filter(is_users, sys.modules.copy().values())):
            name = module.__name__
            if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return pack(value)
