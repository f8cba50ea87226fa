"""Start-up time and peak memory of the `brigand` command. Needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tomli_w
from harness import duration, fastest, heading, line, smpybandits, versus

NINE = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]
SOLO, RADIOS = {"kind": "solo", "means": NINE}, {"kind": "collision", "means": NINE, "players": 6}
SITES = {"kind": "cooperative", "means": NINE, "agents": [{"arms": [j, j + 1]} for j in range(8)]}
LINEAR = {"kind": "contextual", "dimension": 5, "gap": 0.1}


def main():
    heading("Command", "Wall time", "Peak memory", "Target")
    with tempfile.TemporaryDirectory() as folder:
        for label, target, *arguments in [
            ("`brigand --help`", "0.3 s", "--help"),
            ("`brigand run radios`, the first time", "30 s", "run", "radios", "--out", "first"),
            ("`brigand run radios`", "4 s", "run", "radios"),
        ]:
            seconds, memory = measure(folder, *arguments)
            line(label, duration(seconds), memory, target)

        measured = [
            (game, policy, horizon, runs, *experiment(folder, game, policy, horizon, runs))
            for game, policy, horizon, runs in [
                (SOLO, "ucb", 10**5, 10),
                (SOLO, "ucb", 1000, 10**5),
                (SOLO, "kl-ucb", 10**12, 10),
                (RADIOS, "sic-mmab", 10**5, 10),
                (RADIOS, "mctopm", 10**6, 100),
                (SITES, "aae-lcb", 10**5, 100),
                (LINEAR, "linucb", 10**5, 100),
            ]
        ]
    heading("`brigand run`, with its report", "brigand, the peer's steps alone", "Peak memory")
    for game, policy, horizon, runs, seconds, memory in measured:
        theirs = runs * horizon * peers_round(game, policy) / os.cpu_count()
        line(
            f"`{policy}`, {runs:,} runs of 10^{len(str(horizon)) - 1}",
            versus(seconds, theirs),
            memory,
        )


def experiment(folder, game, policy, horizon, runs):
    for count in 4, runs:  # the first compiles
        keys = {"game": game, "policies": [policy], "horizon": horizon, "runs": count}
        Path(folder, "study.toml").write_text(tomli_w.dumps(keys))
        measured = measure(folder, "run", "study.toml", "--out", tempfile.mkdtemp(dir=folder))
    return measured


def peers_round(game, policy):
    import bare
    import bare_agents
    import numpy as np

    rng = np.random.default_rng(0)
    if game is SITES:
        agents, rule = [agent | {"every": 1} for agent in game["agents"]], bare_agents.RULES[policy]
        return fastest(lambda: bare_agents.play(rule, 1000, rng, NINE, agents)) / 1000
    if game is LINEAR:
        return (
            fastest(lambda: bare.play_papers_game(bare.LinUcb(5, 1000, rng), 5, 0.1, 1000, rng))
            / 1000
        )
    return game.get("players", 1) * smpybandits(policy, NINE, game.get("players", 1))


def measure(folder, *arguments):
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "brigand", *arguments],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": folder},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"brigand {' '.join(arguments)} failed")
    return time.perf_counter() - started, f"{usage.ru_maxrss / 1024:.0f} MB"
