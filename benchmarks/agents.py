"""The cooperative game, a decision on one core. No public implementation exists to time."""

import bare_agents
import numpy as np
from harness import duration, fastest, heading, line, simulated, versus
from instances import decoy, ring

import brigand


def decisions(keys, horizon):
    return sum(horizon // agent["every"] for agent in keys["agents"])


def decision(policy, keys, horizon):
    ours = simulated(brigand.CooperativeGame(**keys), policy, horizon, decisions(keys, horizon))
    rule, ticks = bare_agents.RULES[policy], horizon // 50
    numpy = fastest(lambda: bare_agents.play(rule, ticks, np.random.default_rng(0), **keys), 1)
    return versus(ours, numpy / decisions(keys, ticks), 100)


def main():
    sizes = {
        "1 agent, 2 arms": ({"means": [0.6, 0.5], "agents": [{"arms": [0, 1], "every": 1}]}, 10**5),
        "5 agents, 4 arms": (decoy(100), 10**5),
        "20 agents, 100 arms": (ring(), 30_000),
        "1,000 agents, 100 arms": (ring(count=1000), 1_500),
    }
    heading("A decision: brigand, a NumPy loop", *sizes)
    for policy in bare_agents.RULES:
        line(f"`{policy}`", *(decision(policy, *size) for size in sizes.values()))

    heading("A decision on 100 arms, delay 100", "20 agents", "1,000 agents", "Ratio", "Target")
    for policy in "aae-lcb", "lead":
        games = ring(100), ring(100, count=1000)
        few, many = (
            simulated(brigand.CooperativeGame(**keys), policy, 10_000, decisions(keys, 10_000), 1)
            for keys in games
        )
        line(f"`{policy}`", duration(few), duration(many), f"{many / few:.2f}×", "under 2×")
    lossy = simulated(
        brigand.CooperativeGame(**ring(100), loss=0.1), "lead", 10_000, decisions(ring(), 10_000)
    )
    line("`lead`, with loss", duration(lossy), "", "", "")
