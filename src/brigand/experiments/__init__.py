"""Play policies in a game many times, and report their regret."""

import brigand.collision
import brigand.contextual
import brigand.cooperative
import brigand.solo  # noqa: F401  # importing a game enters it in `Game.kinds`
from brigand.experiments.audits import audit
from brigand.experiments.reproduction import Reproduction, reproduce
from brigand.experiments.result import Result
from brigand.experiments.simulation import simulate

__all__ = ["Reproduction", "Result", "audit", "reproduce", "simulate"]
