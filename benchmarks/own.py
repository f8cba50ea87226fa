"""A user's own UCB, written as the docs describe, beside the built-in one."""

import numpy as np
from harness import duration, heading, line, simulated

import brigand


class Mine:
    def __init__(self, arms):
        self.pulls, self.means, self.rounds = np.zeros(arms), np.zeros(arms), 0

    def choose(self):
        if self.rounds < self.pulls.size:
            return self.rounds
        return np.argmax(self.means + np.sqrt(2 * np.log(self.rounds) / self.pulls))

    def observe(self, arm, reward):
        self.rounds += 1
        self.pulls[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.pulls[arm]


class Looped(Mine):
    def choose(self):
        if self.rounds < self.pulls.size:
            return self.rounds
        best, top, level = 0, 0.0, 2 * np.log(self.rounds)
        for arm in range(self.pulls.size):
            index = self.means[arm] + np.sqrt(level / self.pulls[arm])
            if index > top:
                best, top = arm, index
        return best


def main():
    def step(policy, rounds=10**6):
        return simulated(
            brigand.SoloGame(np.linspace(0.9, 0.1, 9)), policy, rounds, rounds, leap=False
        )

    heading("Your own UCB, a step", "Plain", "Compiled", "Unchecked", "Built in")
    for label, cls in ("with array arithmetic", Mine), ("with a loop", Looped):
        twins = [brigand.compiled(checked=on)(type("Twin", (cls,), {})) for on in (True, False)]
        ours, times = step("ucb"), list(map(step, twins))
        cells = (f"{duration(time)}, {time / ours:.1f}× as long" for time in times)
        line(label, duration(step(cls, 30_000)), *cells, duration(ours))
