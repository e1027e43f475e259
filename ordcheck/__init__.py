"""An exact checker for goals that are given as preferences and not as rewards."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# The public API: name → module. Each loads on first use, so that the command line starts at once.
_HOMES = {
    "frequencies": "analysis.frequencies",
    "frequency_recursion": "analysis.frequencies",
    "Distribution": "analysis.outcomes",
    "distribution": "analysis.outcomes",
    "value": "analysis.outcomes",
    "shortest_window": "analysis.windows",
    "Audit": "certificates",
    "check": "certificates",
    "Contest": "duels.contest",
    "duel": "duels.contest",
    "Find": "finding.find",
    "Finds": "finding.hunt",
    "finds": "finding.run",
    "search": "finding.run",
    "shrink": "finding.run",
    "Sweep": "finding.sweeping",
    "sweep": "finding.sweeping",
    "Simulator": "formats.stepping",
    "Learned": "learning.learned",
    "learn": "learning.run",
    "build": "loading",
    "from_gymnasium": "loading",
    "load": "loading",
    "ModelError": "model.errors",
    "Undecided": "model.errors",
    "Model": "model.model",
    "Result": "results",
    "Verdict": "results",
    "same_order": "rewards.comparison",
    "Solution": "solving",
    "solve": "solving",
    "Report": "verification",
    "verify": "verification",
}
_MODULES = ("learning", "testing")

if TYPE_CHECKING:
    from ordcheck import learning as learning
    from ordcheck import testing as testing
    from ordcheck.analysis.frequencies import frequencies as frequencies
    from ordcheck.analysis.frequencies import frequency_recursion as frequency_recursion
    from ordcheck.analysis.outcomes import Distribution as Distribution
    from ordcheck.analysis.outcomes import distribution as distribution
    from ordcheck.analysis.outcomes import value as value
    from ordcheck.analysis.windows import shortest_window as shortest_window
    from ordcheck.certificates import Audit as Audit
    from ordcheck.certificates import check as check
    from ordcheck.duels.contest import Contest as Contest
    from ordcheck.duels.contest import duel as duel
    from ordcheck.finding.find import Find as Find
    from ordcheck.finding.hunt import Finds as Finds
    from ordcheck.finding.run import finds as finds
    from ordcheck.finding.run import search as search
    from ordcheck.finding.run import shrink as shrink
    from ordcheck.finding.sweeping import Sweep as Sweep
    from ordcheck.finding.sweeping import sweep as sweep
    from ordcheck.formats.stepping import Simulator as Simulator
    from ordcheck.learning.learned import Learned as Learned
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
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"ordcheck.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'ordcheck' has no attribute '{name}'")
        return getattr(import_module(f"ordcheck.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, *_MODULES, "__version__"]
