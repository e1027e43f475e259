"""Small lotteries to try as witnesses. Finding none among them proves nothing."""

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, count, islice, product

from ordcheck.model import limits
from ordcheck.model.arithmetic import ONE
from ordcheck.model.domain import Domain
from ordcheck.model.expressions import Expr, combination, variable
from ordcheck.model.graph import Graph
from ordcheck.model.lotteries import History, Mixture, Point
from ordcheck.model.payoffs import Payoff

_ENDINGS = 8  # kinds of last state whose extreme trajectories are looked for
_WALKS = 24
_POINTS = 8
HALF = Fraction(1, 2)


def random_walk(graph: Graph, chance: random.Random) -> History:
    observation, _, node = chance.choice(graph.start)
    names = [observation]
    for _ in range(graph.horizon):
        limits.tick()
        action, row = chance.choice(list(graph.moves[node].items()))
        observation, _, node = chance.choice(row)
        names += [action, observation]
    return tuple(names)


def _spread(items: Sequence[Point]) -> list[Point]:
    """The ends first, then the middle, then the middles of the halves."""
    order, spans = [0, len(items) - 1], [(0, len(items) - 1)]
    for low, high in spans:
        if high - low > 1:
            order.append(middle := (low + high) // 2)
            spans += [(low, middle), (middle, high)]
    return [items[index] for index in dict.fromkeys(order)] if items else []


def sample_points(domain: Domain, names: Sequence[str]) -> list[Point]:
    """A few trajectories with different values of the variables: extremes for each kind of ending, and some between."""
    graph = domain.graph(names)
    summed = [name for name in names if domain.variables[name].pay]
    endings: dict[tuple[Fraction, ...], list[int]] = {}
    for node in graph.layers[-1]:
        limits.tick()
        finals = graph.finals(node)
        endings.setdefault(tuple(finals[name] for name in names if name not in summed), []).append(node)
    groups = [endings[key] for key in sorted(endings)]
    if len(groups) > _ENDINGS:
        groups = [groups[index * (len(groups) - 1) // (_ENDINGS - 1)] for index in range(_ENDINGS)]
    payoffs = [
        Payoff(graph, combination([(side, variable(name))])) for name in summed for side in (-ONE, ONE)
    ]
    extremes = [payoff.highest(ends)[1] for ends in groups for payoff in payoffs]
    extremes += [graph.history(graph.horizon, ends[0]) for ends in groups if not payoffs]
    chance = random.Random(0)
    walks = [random_walk(graph, chance) for _ in range(_WALKS if summed else 0)]

    def distinct(trajectories: list[History]) -> list[Point]:
        points = {
            tuple(p.values[name] for name in names): p for p in map(domain.point, reversed(trajectories))
        }
        return [points[key] for key in sorted(points)]

    first, everything = distinct(extremes), distinct(extremes + walks)
    if len(everything) <= 5:
        return everything
    return list(dict.fromkeys(_spread(first)[: _POINTS - 2] + _spread(everything)))[:_POINTS]


class Candidates:
    """Lotteries and weights, the simplest first."""

    def __init__(self, domain: Domain, names: Sequence[str], exprs: Sequence[Expr]) -> None:
        self.points = sample_points(domain, names)
        # A level or a threshold in the preference is where its behaviour changes.
        constants = [node.value for expr in exprs for node in expr.walk() if isinstance(node.value, Fraction)]
        marks = [x for c in constants if 0 < c < 1 for x in (c, 1 - c, c / 2, 1 - c / 2, 2 * c, 1 - 2 * c)]
        plain = [HALF, *(Fraction(n, d) for d in (3, 4) for n in (1, d - 1))]
        self.weights = list(dict.fromkeys([HALF, *(x for x in marks[:12] if 0 < x < 1), *plain]))
        self.sure = [Mixture.sure(point) for point in self.points]
        self._tiers = [self.sure, [a.mix(HALF, b) for a, b in combinations(self.sure, 2)]]
        for first in range(1, len(self.weights), 2):
            self._tiers.append(
                [a.mix(w, b) for w in self.weights[first : first + 2] for a, b in combinations(self.sure, 2)]
            )
        self._tiers.append(
            [Mixture((p, Fraction(1, 3)) for p in three) for three in combinations(self.points, 3)]
        )
        self.lotteries = [lottery for tier in self._tiers for lottery in tier]

    def tuples(
        self, size: int, weighted: bool, start: int, stop: int
    ) -> Iterator[tuple[Mixture | Fraction, ...]]:
        """Those numbered from `start` to `stop`. A count, unlike a clock, gives the same witness each time."""
        return islice(self._all(size, weighted), start, stop)

    def _all(self, size: int, weighted: bool) -> Iterator[tuple[Mixture | Fraction, ...]]:
        weights = [[HALF], *(self.weights[i : i + 2] for i in range(1, len(self.weights), 2))]
        slots: list[Sequence[Sequence[Mixture | Fraction]]] = [self._tiers] * size
        slots += [weights] * weighted
        for total in count():
            if total > sum(len(slot) - 1 for slot in slots):
                return
            for levels in product(*(range(min(len(slot), total + 1)) for slot in slots)):
                if sum(levels) == total:
                    for found in product(*(slot[level] for slot, level in zip(slots, levels, strict=True))):
                        limits.tick()
                        yield found
