"""Many short runs, and more cores than one."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from harness import duration, heading, line, ratio

import brigand

NINE = np.linspace(0.9, 0.1, 9)


def timed(kind):
    class Timed(kind):
        """Adds up the time that is spent inside the compiled loop."""

        inside = 0.0

        def start(self, setup):
            run = super().start(setup)
            loop = run.loop

            def stopwatch(world, learners, rounds):
                started = time.perf_counter()
                loop(world, learners, rounds)
                self.inside += time.perf_counter() - started

            run.loop = stopwatch
            return run

    return Timed


def main():
    solo, radios = timed(brigand.SoloGame), timed(brigand.CollisionGame)
    sites = [{"arms": [j, j + 1]} for j in range(8)]
    heading("Runs of 1,000 rounds", "Runs", "A run", "Outside the loop", "Target")
    for label, game, policy, runs in [
        ("`ucb`", solo(NINE), "ucb", 100_000),
        ("`kl-ucb`", solo(NINE), "kl-ucb", 100_000),
        ("`thompson`", solo(NINE), "thompson", 20_000),
        ("`sic-mmab`", radios(NINE, players=6), "sic-mmab", 20_000),
        ("`mctopm`", radios(NINE, players=6), "mctopm", 5_000),
        ("`lazy-dpe1`", radios(NINE, players=6), "lazy-dpe1", 10_000),
        ("`lazy-dpe1`, shuffled", radios(NINE, players=6, shuffle=True), "lazy-dpe1", 5_000),
        ("`lead`", timed(brigand.CooperativeGame)(NINE, sites), "lead", 2_000),
        ("`linucb`", timed(brigand.ContextualGame)(5), "linucb", 2_000),
    ]:
        brigand.simulate(game, policy, 1000, 10)
        game.inside, started = 0.0, time.perf_counter()
        brigand.simulate(game, policy, 1000, runs, jobs=1)
        total = time.perf_counter() - started
        outside = 1 - game.inside / total
        target = "20%" + " **missed**" * (outside > 0.2)
        line(label, f"{runs:,}", duration(total / runs), f"{outside:.0%}", target)

    heading("40 runs of 500,000 steps", "One core", "Two threads", "Two processes", "Target")
    game = brigand.CollisionGame(NINE, players=6)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for policy in "sic-mmab", "mctopm":
            ways = {"jobs": 1}, {"jobs": 2}, {"jobs": 2, "executor": pool}
            one, *two = (min(wall(game, policy, **way) for _ in range(3)) for way in ways)
            cells = (f"{duration(time)}, {ratio(time, one, 1.8)}" for time in two)
            line(f"`{policy}`", duration(one), *cells, "1.8×")


def wall(game, policy, **way):
    started = time.perf_counter()
    brigand.simulate(game, [policy], 500_000, 40, leap=False, **way)
    return time.perf_counter() - started
