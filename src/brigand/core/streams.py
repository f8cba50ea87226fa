"""Random streams depend on (seed, run, role) alone, and no two owners share one."""

import numpy as np

WORLD, NOISE = 0, 2**31  # the roles of the game's own streams; learner j has role 1 + j

# The published constants of SeedSequence, whose output NumPy keeps stable.
_ABSORB, _EMIT = (0x43B0D7E5, 0x931E8875), (0x8B51F9DD, 0x58F38DED)
_BLEND = np.uint32(0xCA01F9DD), np.uint32(0x4973F715)


def stream(seed: int, run: int, role: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run, role)))


def seed_words(seed: int, runs: range, role: int) -> np.ndarray:
    """A row a run: the state of PCG64 one step before `stream` starts, then its increment.

    Each is two words, the low one first. NumPy takes a hundred times as long, one run at a time.
    """
    pool = np.random.SeedSequence(seed).pool[:, None]
    hashed = 4 * max(4, -(-seed.bit_length() // 32))  # words, on the way to that pool
    for key in np.arange(runs.start, runs.stop), np.array([role]):
        words = np.tile(key.astype(np.uint32), (4, 1))
        pool = _BLEND[0] * pool - _BLEND[1] * _hash(words, *_ABSORB, hashed)
        pool ^= pool >> 16
        hashed += 4
    words = _hash(np.tile(pool, (2, 1)), *_EMIT, 0).astype(np.uint64)
    high, low, step_high, step_low = words[0::2] | words[1::2] << 32
    step_high, step_low = step_high << 1 | step_low >> 63, step_low << 1 | 1
    carry = low + step_low < low
    return np.stack([low + step_low, high + step_high + carry, step_low, step_high], axis=1)


def _hash(rows: np.ndarray, first: int, factor: int, before: int) -> np.ndarray:
    keys = [first * pow(factor, before + row, 2**32) % 2**32 for row in range(len(rows) + 1)]
    column = np.array(keys, np.uint32)[:, None]
    mixed = (rows ^ column[:-1]) * column[1:]
    return np.asarray(mixed ^ mixed >> 16)
