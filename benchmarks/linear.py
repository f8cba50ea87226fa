"""The contextual policies: live beside other libraries and bare NumPy, and simulated."""

import bare
import numpy as np
from harness import duration, fastest, heading, line, peer, simulated, versus

import brigand

SIZES = [
    (5, 25, 100_000),
    (32, 100, 100_000),
    (32, 10_000, 1_000),
    (256, 100, 5_000),
]  # d, actions, steps
GAMES = [(5, 25, 100_000), (32, 100, 20_000), (256, 100, 2_000)]
BUDGET = {"PrivateLinearThompson": {"epsilon": 1.0}, "PrivateLinUcb": {"epsilon": 1.0}}


def main():
    heading(
        "Live `choose` and `observe`", "brigand", "Bare NumPy", "Ratio", "Fastest library", "Ratio"
    )
    for dimension, actions, steps in SIZES:
        rows = np.random.default_rng(0).normal(size=(8, actions, dimension)) / dimension**0.5
        libraries = peer("live", "linear_live.py", dimension, actions)
        library = min(libraries, key=libraries.get)
        for name in "LinUcb", "LinearThompson", "PrivateLinearThompson":
            ours = live(
                lambda: getattr(brigand, name)(dimension, **BUDGET.get(name, {})), rows, steps
            )
            numpy = live(
                lambda: getattr(bare, name)(dimension, steps, np.random.default_rng()),
                rows,
                steps // 10,
            )
            line(
                f"`{name}`, d = {dimension}, {actions:,} actions",
                duration(ours),
                duration(numpy),
                f"{numpy / ours:.1f}×",
                f"{duration(libraries[library])} ({library})",
                f"{libraries[library] / ours:.0f}×",
            )

    heading("The paper's game: brigand, NumPy", *(f"d = {d}, {k} actions" for d, k, _ in GAMES))
    for name in "LinUcb", "LinearThompson", "PrivateLinUcb", "PrivateLinearThompson":
        line(f"`{name}`", *(papers_game(name, *size) for size in GAMES))


def papers_game(name, dimension, actions, rounds):
    policy, rng = {"name": getattr(brigand, name), **BUDGET.get(name, {})}, np.random.default_rng(0)
    rounds //= 10 if name == "PrivateLinUcb" else 1
    ours = simulated(brigand.ContextualGame(dimension, actions, 0.1), policy, rounds, rounds, 1)
    few = rounds if dimension > 100 else rounds // 10

    def numpy():
        learner = getattr(bare, name)(dimension, few, rng)
        bare.play_papers_game(learner, dimension, 0.1, few, rng, actions)

    target = 20 if name == "PrivateLinearThompson" else 10
    return versus(ours, fastest(numpy, 1) / few, target if dimension == 5 else None)


def live(make, rows, steps):
    def work():
        policy, sets = make(), list(rows)
        for step in range(steps):
            features = sets[step % 8]
            action = policy.choose(features)
            policy.observe(action, features[action], float(step % 3 == 0))

    return fastest(work, repeats=2) / steps
