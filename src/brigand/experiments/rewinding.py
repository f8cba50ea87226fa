"""Setting up a run costs more than playing a short one, so one is rewound to serve as the next."""

from collections.abc import Iterator

import numpy as np

from brigand.core.engine import Image
from brigand.core.game import Run, Setup
from brigand.core.streams import seed_words
from brigand.experiments.plan import Cell

SEEDED_AT_ONCE = 1_000


def fresh_runs(cell: Cell, numbers: range) -> Iterator[Run]:
    """Each run at round 0. It is valid until the next is asked for."""
    ours = cell.entrant.policy in cell.scene.game.policies().values()  # no hidden state
    for place, number in enumerate(numbers):
        setup = cell.setup(number)
        run = cell.scene.game.start(setup)
        if ours and place == 2:  # two runs have fitted in one task, so they are short
            if image := _image(run, setup):
                yield from _rewound(run, setup, image, numbers[place:])
                return
            run = cell.scene.game.start(cell.setup(number))
        yield run


def _image(run: Run, setup: Setup) -> Image | None:
    """None unless rewinding brings every stream to where setting up did. It may spoil `run`."""
    streams = list(setup.streams.values())
    expected = [stream.bit_generator.state for stream in streams]
    for stream, state in zip(streams, expected, strict=True):  # drop any unused half of a draw
        stream.bit_generator.state = {**state, "has_uint32": 0, "uinteger": 0}
    image = Image([run.world, run.learners, run.outlook], streams)
    if not image.whole:
        return None
    next(_rewound(run, setup, image, range(setup.run, setup.run + 1)))
    return image if expected == [stream.bit_generator.state for stream in streams] else None


def _rewound(run: Run, setup: Setup, image: Image, numbers: range) -> Iterator[Run]:
    first_steps = [stream.bit_generator.random_raw for stream in setup.streams.values()]
    for first in range(0, len(numbers), SEEDED_AT_ONCE):
        some = numbers[first : first + SEEDED_AT_ONCE]
        for words in np.stack([seed_words(setup.seed, some, role) for role in setup.streams], 1):
            image.restore(words)
            for step in first_steps:
                step()
            if run.redraw:
                run.redraw()
            yield run
