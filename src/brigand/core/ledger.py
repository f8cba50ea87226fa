"""The score of one run. Its size does not grow with the horizon."""

import numpy as np

from brigand.core.checks import Ints
from brigand.core.engine import compiled


def checkpoints(horizon: int) -> Ints:
    """The rounds at which regret is kept: dense enough for a linear axis and for a log axis."""
    rounds = np.concatenate([np.geomspace(1, horizon, 150), np.linspace(1, horizon, 101)])
    kept = np.unique(np.append(rounds.round().astype(np.int64), horizon))
    return kept[kept <= horizon]


@compiled
class Ledger:
    """Counts rounds, regret and reward. The loop of a game closes each round here.

    A game that leaps charges regret by the count, at one of `prices`: unlike a sum of floats, a
    count is the same to the bit however the rounds are grouped.
    """

    def __init__(self, checkpoints: Ints, items: int = 0) -> None:
        self.checkpoints = np.append(checkpoints, 2**62)
        self.curve = np.zeros(checkpoints.size)
        self.reached = 0
        self.now = 0
        self.regret = 0.0  # since the last checkpoint, so that small terms are not rounded away
        self.prices = np.zeros(items)
        self.counts = np.zeros(items)
        self.earned = 0.0
        self.decisions = 0

    def book(self, regret: float, earned: float, decisions: int) -> None:
        self.regret += regret
        self.earned += earned
        self.decisions += decisions

    def charge(self, item: int, count: int) -> None:
        self.counts[item] += count

    def room(self, stop: int) -> int:
        """How far a leap may go: to the next checkpoint, or to `stop`."""
        return min(int(self.checkpoints[self.reached]), stop) - self.now

    def close_round(self) -> None:
        self.skip_to(self.now + 1)

    def skip_to(self, now: int) -> None:
        """Close every round up to `now`."""
        self.now = now
        while now >= self.checkpoints[self.reached]:
            for item in range(self.counts.size):
                self.regret += self.counts[item] * self.prices[item]
                self.counts[item] = 0
            before = self.curve[self.reached - 1] if self.reached else 0.0
            self.curve[self.reached] = before + self.regret
            self.regret = 0.0
            self.reached += 1
