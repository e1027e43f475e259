"""An optimal policy for a quantile, as a linear problem on the chances of reaching each history."""

from dataclasses import dataclass, field

from ordcheck.kernel.envelope import Quantiles
from ordcheck.model import limits
from ordcheck.model.arithmetic import ONE, ZERO, Number, dot, every, implies
from ordcheck.model.errors import TooLarge
from ordcheck.model.plans import DONE, Plan
from ordcheck.planning.peaks import Peaks
from ordcheck.smt.solver import Assignment
from ordcheck.smt.terms import Query

HISTORIES = 3000


@dataclass
class _Branch:
    """A history, with the chance of reaching it and taking each action."""

    flows: dict[str, Number]
    then: dict[tuple[str, str], "_Branch"] = field(default_factory=dict)

    def plan(self, model: Assignment) -> Plan:
        flows = {action: flow for action, unknown in self.flows.items() if (flow := model.of(unknown))}
        later = {step: branch.plan(model) for step, branch in self.then.items() if step[0] in flows}
        return (
            Plan({action: flow / sum(flows.values()) for action, flow in flows.items()}, later)
            if flows
            else DONE
        )


def fit_quantile(peaks: Peaks, tails: Quantiles, t: int, node: int) -> Plan | None:
    """A plan with the best quantile at each history that it reaches from here. None if there is none."""
    graph, query, count = peaks.graph, Query(), 0
    tails.best(t, node)

    def unfold(now: int, here: int, reach: Number, wanted: list[int]) -> tuple[_Branch, list[Number]]:
        """Also gives the chance of passing through this history into each of the wanted tails."""
        nonlocal count
        limits.tick()
        if now == graph.horizon:
            return _Branch({}), [reach * tails.tops[now, here][tail] for tail in wanted]
        if (count := count + 1) > HISTORIES or now - t > HISTORIES // 30:
            raise TooLarge(
                f"the choices at more than {HISTORIES:,} histories would have to be solved together"
            )
        branch = _Branch({action: query.real("flow") for action in graph.moves[here]})
        flows, masses = list(branch.flows.values()), []
        query.require(every([sum(flows, ZERO) == reach, *(flow >= 0 for flow in flows)]))
        own = tails.highest(now, here).bit_length() - 1
        for action, flow in branch.flows.items():
            for observation, chance, child in graph.moves[here][action]:
                branch.then[action, observation], mass = unfold(now + 1, child, flow * chance, [*wanted, own])
                masses.append(mass)
        *totals, mine = (dot([ONE] * len(masses), column) for column in zip(*masses, strict=True))
        query.require(implies(reach > 0, tails.suffices(mine, reach)))
        return branch, totals

    root, _ = unfold(t, node, ONE, [])
    model = peaks.ask(query)
    return None if model is None else root.plan(model)
