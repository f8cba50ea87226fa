"""Timing, peers in environments of their own, and the table that is printed."""

import functools
import json
import os
import subprocess
import sys
import time
import venv
from pathlib import Path

HERE = Path(__file__).parent
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def fastest(work, repeats=3):
    """The least CPU time of several calls, after one that warms up."""
    work()
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def simulated(game, policy, horizon, decisions, runs=2, leap=True):
    """Seconds a decision on one core, by the whole of `simulate`."""
    import brigand

    return fastest(
        lambda: brigand.simulate(game, [policy], horizon, runs, jobs=1, leap=leap), 2
    ) / (runs * decisions)


def smpybandits(policy, means, players=1, horizon=500_000):
    """Seconds a player-step of the policy's twin, or of Selfish if it has none."""
    return _smpybandits(policy, tuple(means), players, horizon)


@functools.cache
def _smpybandits(*arguments):
    return peer("smpybandits", "smpy.py", *arguments)


def peer(environment, script, *arguments):
    """Run `peers/script` where `peers/environment.txt` is installed. It prints JSON last."""
    folder = HERE / f".venv-{environment}"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    requirements, installed = HERE / "peers" / f"{environment}.txt", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        print(f"installing {requirements.name}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", requirements], check=True)
        installed.write_text(requirements.read_text())
    done = subprocess.run(
        [python, HERE / "peers" / script, *map(json.dumps, arguments)],
        env=os.environ | ONE_THREAD | {"PYTHONPATH": str(HERE)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def duration(seconds):
    units = {"years": 31_557_600, "h": 3600, "min": 60, "s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
    unit = next((unit for unit, scale in units.items() if seconds >= scale), "ns")
    return f"{float(f'{seconds / units[unit]:.3g}'):g} {unit}"


def heading(*names):
    print("\n| " + " | ".join(names) + " |\n|" + "---|" * len(names))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ratio(ours, theirs, target=None):
    times = theirs / ours
    missed = " **missed**" if target and times < target else ""
    return f"{times:,.{0 if times > 20 else 1}f}×{missed}"


def versus(ours, theirs, target=None):
    """One cell: our time, the peer's, and the ratio."""
    return f"{duration(ours)}, {duration(theirs)}, {ratio(ours, theirs, target)}"


def compare(work, ours, theirs, target=None):
    goal = f"{target:,}×" if target else ""
    line(work, duration(ours), duration(theirs), ratio(ours, theirs, target), goal)


def regret(game, policy, horizon, runs):
    import brigand

    (row,) = brigand.simulate(game, [policy], horizon, runs, seed=2027).rows()
    return f"{row['regret']:,.0f} ± {row['regret_stderr']:,.0f}"
