"""An exact checker for goals that are given as preferences and not as rewards."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ordcheck.analysis import Distribution as Distribution
    from ordcheck.analysis import distribution as distribution
    from ordcheck.analysis import frequencies as frequencies
    from ordcheck.analysis import frequency_recursion as frequency_recursion
    from ordcheck.analysis import shortest_window as shortest_window
    from ordcheck.analysis import value as value
    from ordcheck.certificates import Audit as Audit
    from ordcheck.certificates import check as check
    from ordcheck.duels.contest import Contest as Contest
    from ordcheck.duels.contest import duel as duel
    from ordcheck.finding.find import Find as Find
    from ordcheck.finding.run import finds as finds
    from ordcheck.finding.run import search as search
    from ordcheck.finding.run import shrink as shrink
    from ordcheck.finding.sweeping import sweep as sweep
    from ordcheck.formats.stepping import Simulator as Simulator
    from ordcheck.learning.run import learn as learn
    from ordcheck.loading import build as build
    from ordcheck.loading import from_gymnasium as from_gymnasium
    from ordcheck.loading import load as load
    from ordcheck.model.errors import ModelError as ModelError
    from ordcheck.model.errors import Undecided as Undecided
    from ordcheck.model.model import Model as Model
    from ordcheck.results import Result as Result
    from ordcheck.results import Verdict as Verdict
    from ordcheck.rewards.comparison import same_order as same_order
    from ordcheck.solving import Solution as Solution
    from ordcheck.solving import solve as solve
    from ordcheck.verification import Report as Report
    from ordcheck.verification import verify as verify

# The public API: name → module. Each loads on first use, so that the command line starts at once.
_HOMES = {
    "Audit": "certificates",
    "Report": "verification",
    "Solution": "solving",
    "check": "certificates",
    "solve": "solving",
    "verify": "verification",
    "Contest": "duels.contest",
    "Model": "model.model",
    "ModelError": "model.errors",
    "Result": "results",
    "Simulator": "formats.stepping",
    "Undecided": "model.errors",
    "Verdict": "results",
    "build": "loading",
    "learn": "learning.run",
    "from_gymnasium": "loading",
    "duel": "duels.contest",
    "load": "loading",
    "Find": "finding.find",
    "finds": "finding.run",
    "search": "finding.run",
    "shrink": "finding.run",
    "sweep": "finding.sweeping",
    "Distribution": "analysis",
    "distribution": "analysis",
    "frequencies": "analysis",
    "frequency_recursion": "analysis",
    "shortest_window": "analysis",
    "value": "analysis",
    "same_order": "rewards.comparison",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ordcheck' has no attribute '{name}'")
    return getattr(import_module(f"ordcheck.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
