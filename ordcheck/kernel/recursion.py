"""The plain recursion (8) of paper A: the optimal actions at every merged history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import add
from typing import Literal, NamedTuple

from ordcheck.model import limits
from ordcheck.model.arithmetic import ONE, Number, dot
from ordcheck.model.domain import Domain
from ordcheck.model.expressions import Expr
from ordcheck.model.graph import Edge, Graph
from ordcheck.model.payoffs import Payoff
from ordcheck.model.preferences import Preference
from ordcheck.model.statistics import Statistics, Vector, blend


class Key(NamedTuple):
    """The mean, or the worst or best case, of an expression on trajectories. Higher is better."""

    kind: Literal["E", "worst", "best"]
    of: Expr

    def over(self, chances: Sequence[Number], values: Sequence[Number]) -> Number:
        return (
            dot(chances, values) if self.kind == "E" else min(values) if self.kind == "worst" else max(values)
        )


@dataclass(frozen=True)
class Order:
    """A total consistent preorder in normal form: its keys, compared in turn.

    With a guard the first key is a mean that is never positive, and the others count only where it is 0.
    Elsewhere it alone decides ("graded"), or all lotteries tie ("flat").

    What a summed variable has paid so far adds the same to every action, so it is left out of the keys;
    only a guard's past, which decides whether the others count, stays in the state.
    """

    keys: tuple[Key, ...]
    guard: Literal["graded", "flat"] | None = None

    def graph(self, domain: Domain) -> Graph:
        return domain.graph_for([key.of for key in self.keys], self.keys[0].of.names if self.guard else ())

    def rank(self, values: Vector) -> Vector:
        if self.guard is None or values[0] == 0:
            return values
        return values[:1] if self.guard == "graded" else (-ONE,)


@dataclass(frozen=True)
class Optimum:
    graph: Graph
    actions: Callable[[int, int], tuple[str, ...]]  # (t, node) → the optimal set, in the model's order
    start: Vector  # the keys or the statistics of an optimal policy under the initial distribution


def by_keys(graph: Graph, order: Order) -> Optimum:
    payoffs = [Payoff(graph, key.of) for key in order.keys]

    def after(t: int, node: int, action: str, row: Sequence[Edge], later: dict[int, Vector]) -> Vector:
        chances, result = [edge[1] for edge in row], []
        for index, (key, payoff) in enumerate(zip(order.keys, payoffs, strict=True)):
            values = [later[edge[2]][index] for edge in row]
            if payoff.slopes and t >= 0:
                values = list(map(add, values, payoff.step(t, node, action)))
            result.append(key.over(chances, values))
        return tuple(result)

    ends = {node: tuple(payoff.terminal(node) for payoff in payoffs) for node in graph.layers[-1]}
    return _backwards(graph, ends, after, order.rank, lambda x, y: x <= y)


def by_preference(domain: Domain, preference: Preference) -> tuple[Optimum, Statistics]:
    """For a total consistent preorder with no normal form. The whole past stays in the state."""
    statistics = Statistics(preference.functionals, domain)
    graph = domain.graph(tracked=preference.names)
    payoffs = [Payoff(graph, term) for term in statistics.terms]

    def after(t: int, node: int, action: str, row: Sequence[Edge], later: dict[int, Vector]) -> Vector:
        return blend([edge[1] for edge in row], [later[edge[2]] for edge in row])

    ends = {node: tuple(payoff.terminal(node) for payoff in payoffs) for node in graph.layers[-1]}
    return _backwards(graph, ends, after, statistics.lottery, preference.leq), statistics


def _backwards(
    graph: Graph,
    later: dict[int, Vector],
    after: Callable[[int, int, str, Sequence[Edge], dict[int, Vector]], Vector],
    view: Callable[[Vector], Number],
    leq: Callable[[Number, Number], bool],
) -> Optimum:
    sets: list[dict[int, tuple[str, ...]]] = [{} for _ in range(graph.horizon)]
    for t in reversed(range(graph.horizon)):
        now = {}
        for node in graph.layers[t]:
            limits.tick()
            values = {action: after(t, node, action, row, later) for action, row in graph.moves[node].items()}
            views = {action: view(value) for action, value in values.items()}
            first, *others = views
            best = [first]
            for action in others:
                if leq(views[best[0]], views[action]):
                    best = [*best, action] if leq(views[action], views[best[0]]) else [action]
            sets[t][node], now[node] = tuple(best), values[best[0]]
        later = now
    return Optimum(graph, lambda t, node: sets[t][node], after(-1, -1, "", graph.start, later))
