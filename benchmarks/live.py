"""`choose` and `observe` from Python, input checks included."""

import inspect

import bare_agents
import numpy as np
from harness import fastest, heading, line, peer, smpybandits, versus

import brigand

STEPS = {2: 30_000, 10: 30_000, 1000: 3_000}  # by the number of arms
RIVER = {"ucb": 2, "thompson": 5}  # with the target on ten arms


def main():
    heading("Live: brigand, the peer", "Peer", *(f"{arms:,} arms" for arms in STEPS))
    for name, cls in (brigand.SoloGame.policies() | brigand.CollisionGame.policies()).items():
        if name != "private-ucb":  # for simulation only
            cells = (one_learner(name, cls, *size) for size in STEPS.items())
            line(f"`{name}`", "river" if name in RIVER else "SMPyBandits", *cells)
    for name, rule in bare_agents.RULES.items():
        cls = brigand.CooperativeGame.policies()[name]
        line(f"`{name}`", "NumPy", *(agent(cls, rule, *size) for size in STEPS.items()))


def one_learner(name, cls, arms, steps):
    told = {"arms": arms, "players": 1, "horizon": 500_000}
    told = {key: told[key] for key in inspect.signature(cls).parameters.keys() & told.keys()}
    means = np.linspace(0.05, 0.95, arms).tolist()

    def play():
        policy = cls(**told)
        for luck in np.random.default_rng(0).random(steps).tolist():
            arm = policy.choose()
            won = [float(luck < means[arm[0]])] if name == "centralized" else luck < means[arm]
            policy.observe(arm, won)

    if name in RIVER:
        theirs = peer("live", "river_live.py", cls.__name__, arms, steps)
    else:
        theirs = smpybandits(name, means)
    return versus(fastest(play, 2) / steps, theirs, RIVER.get(name) if arms == 10 else None)


def agent(cls, rule, arms, steps):
    rng, local = np.random.default_rng(0), np.arange(min(arms // 2, 12))
    counts = rng.integers(1, 1000, arms).astype(float)
    sums, policy = np.floor(counts * rng.random(arms)), cls(arms, local)
    ours = fastest(lambda: [policy.choose(counts, sums, 1000) for _ in range(steps)], 2)
    numpy = fastest(lambda: [rule(counts, sums, 1000, local, 0) for _ in range(steps // 10)], 2)
    return versus(ours / steps, numpy / (steps // 10))
