"""Seconds for one round of one run of UCB or kl-UCB: `vmap` over runs and `scan` over rounds.

It is given every advantage: one core's best batch size, 32-bit floats, noise drawn in blocks, no
tie-breaking, no curve, compiling left out, and for kl-UCB only three steps of Newton's method.
"""

import json
import os
import sys
import time

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp

name, means = json.loads(sys.argv[1]), jnp.array(json.loads(sys.argv[2]))
BLOCK, BLOCKS = 500, 8


def ucb(mean, pulls, level):
    return mean + jnp.sqrt(2 * level / pulls)


def kl_ucb(mean, pulls, level):
    p, budget = jnp.clip(mean, 1e-6, 1 - 1e-5), level / pulls
    target = p * jnp.log(p) + (1 - p) * jnp.log1p(-p) - budget
    q = jnp.minimum(p + jnp.sqrt(2 * budget * p * (1 - p)) + budget, 1 - (1 - p) / 100)

    def newton(_, q):
        excess = target - p * jnp.log(q) - (1 - p) * jnp.log(1 - q)
        return jnp.clip(q - excess * q * (1 - q) / (q - p), p + 1e-6, 1 - 1e-6)

    return jax.lax.fori_loop(0, 3, newton, q)


index = {"ucb": ucb, "kl-ucb": kl_ucb}[name]


def step(state, luck):
    pulls, wins, now = state
    arm = jnp.argmax(index(wins / pulls, pulls, jnp.log(now)))
    chosen = jnp.arange(means.size) == arm
    return (pulls + chosen, wins + chosen * (luck < means), now + 1), None


def run(key):
    first, rest = jax.random.split(key)
    state = jnp.ones(means.size), jax.random.bernoulli(first, means) * 1.0, means.size * 1.0
    (pulls, _, _), _ = jax.lax.scan(
        lambda state, key: jax.lax.scan(step, state, jax.random.uniform(key, (BLOCK,))),
        state,
        jax.random.split(rest, BLOCKS),
    )
    return pulls @ (means.max() - means)


def seconds(runs):
    play, keys = jax.jit(jax.vmap(run)), jax.random.split(jax.random.key(0), runs)
    regret = play(keys).mean()
    assert regret < 0.3 * BLOCK * BLOCKS * (means.max() - means.mean()), "it must learn"
    times = []
    for _ in range(3):
        started = time.process_time()
        play(keys).block_until_ready()
        times.append(time.process_time() - started)
    return min(times) / (runs * BLOCK * BLOCKS)


print(min(map(seconds, [8, 64, 512])))
