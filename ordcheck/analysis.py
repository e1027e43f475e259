"""What a given policy does: its lottery, its value and its frequencies. And how much a policy must remember."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeVar

from ordcheck.formats.audit import audit
from ordcheck.formats.tables import Tables
from ordcheck.formats.values import Numbers, declared, mapping
from ordcheck.inquiry import Inquiry
from ordcheck.kernel.rewards import counts, labelled
from ordcheck.loading import Source, load
from ordcheck.model import limits
from ordcheck.model.arithmetic import ONE, ZERO, dot
from ordcheck.model.environments import Row
from ordcheck.model.errors import ModelError, Undecided, Undefined, excerpt, located
from ordcheck.model.lotteries import History, Mixture, Point
from ordcheck.model.model import Feature, Model
from ordcheck.model.monitors import Transcript, Window
from ordcheck.model.numbers import jsonable, show
from ordcheck.model.patterns import Interface, Table
from ordcheck.model.payoffs import nonadditive
from ordcheck.model.variables import Variable
from ordcheck.results import Result, Verdict, unknown
from ordcheck.rewards.embedding import nested
from ordcheck.rewards.flow import Flow, Move
from ordcheck.wording import brief

K = TypeVar("K")
Policy = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]  # a name in the model, or a table
Pair = tuple[str, str]  # a label and an action


class Distribution(dict[K, Fraction]):
    """Exact positive probabilities. What is not listed reads as 0."""

    def __missing__(self, key: K) -> Fraction:
        return ZERO

    def to_json(self) -> dict[str, Any]:
        """A frequency becomes label → action → probability."""
        table: Any = self
        return dict(jsonable(nested(table) if any(isinstance(key, tuple) for key in self) else table))

    def __str__(self) -> str:
        return "\n".join(f"{key}: {show(chance)}" for key, chance in self.items())


@contextmanager
def _asking(source: Source, timeout: float | None) -> Iterator[Model]:
    model = load(source)
    with located(file=model.path), limits.time_limit(timeout):
        if not model.has_environment:
            raise ModelError("a model with only outcomes has no policies", "Give it an environment.")
        yield model


def _policy(model: Model, policy: Policy) -> Table[Row]:
    if isinstance(policy, str):
        return model.policies[declared(policy, model.policies, "policies")]
    interface = Interface(dict.fromkeys(model.observations), dict.fromkeys(model.actions))
    with located("policy"):
        table = Tables(interface, model.horizon, Numbers(model.parameters, model.snap)).policy(
            policy, "policy"
        )
    audit(replace(model, policies={"": table}, variables={}, features={}, feedback=None, expect={}))
    return table


def _feature(model: Model, name: str) -> Feature:
    return model.features[declared(name, model.features, "features")]


def _start(model: Model, history: str | History | None) -> History | None:
    return None if history is None else model.history(history)


def distribution(
    model: Source,
    policy: Policy,
    history: str | History | None = None,
    *,
    timeout: float | None = limits.DEFAULT_TIMEOUT,
) -> Distribution[str]:
    """D^π(h): trajectory → probability. With no history it starts from `initial`.

    It lists trajectories, and raises `Undecided` beyond 100,000 of them.
    """
    with _asking(model, timeout) as model:
        table, start, most = _policy(model, policy), _start(model, history), limits.LISTED_TRAJECTORIES
        flow = Flow(model, table, start, [Transcript()], most, "trajectories")
        deque(flow.moves(), 0)
        return Distribution((" ".join(states[0]), mass) for states, mass in flow.masses.items())


def _paid(variable: Variable, index: int, move: Move) -> Fraction:
    pay = variable.pay
    if pay is None:
        return ZERO
    mean = dot(move.row.values(), [pay(move.states[index], move.action, o) for o in move.row])
    return Fraction(mean * move.mass * variable.weight(move.t)) if mean else ZERO


def _outcome(
    model: Model, policy: Table[Row], start: History | None, variables: Mapping[str, Variable]
) -> Mixture:
    """The law of the variables that are paid at the end. Each of the others stands at its mean from `start` on."""
    flow = Flow(model, policy, start, [variable.monitor for variable in variables.values()])
    sums = dict.fromkeys(variables, ZERO)
    for move in flow.moves():
        for index, (name, variable) in enumerate(variables.items()):
            sums[name] += _paid(variable, index, move)
    last = {name: variable.weight(model.horizon) for name, variable in variables.items()}
    atoms = []
    for states, mass in flow.masses.items():
        limits.tick()
        ends = zip(variables.items(), states, strict=False)
        atoms.append(
            (Point({name: sums[name] + last[name] * x.final(state) for (name, x), state in ends}), mass)
        )
    return Mixture(atoms)


def value(
    model: Source,
    policy: Policy,
    history: str | History | None = None,
    reward: str | None = None,
    *,
    timeout: float | None = limits.DEFAULT_TIMEOUT,
) -> Any:
    """The objective of D^π(h), in the form that `solve` gives it. With no history it starts from `initial`.

    With `reward`, the name of a variable, it is paper A's (6): the mean of what that pays from the history on.
    """
    with _asking(model, timeout) as model:
        table, start, order = _policy(model, policy), _start(model, history), model.preference
        if reward is not None:
            name = declared(reward, model.variables, "variables")
            outcome = _outcome(model, table, start, {name: model.variables[name]})
            return dot(outcome.atoms.values(), [point.values[name] for point in outcome.atoms])
        if order.form == "relation":
            raise ModelError("a relation gives a policy no value", "Pass reward=, the name of a variable.")
        variables = {name: model.variables[name] for name in order.names}
        for functional in order.functionals:
            of = functional.args[0]
            for name in nonadditive(of, model.variables) if functional.op == "E" else of.names:
                if variables[name].pay:
                    variables[name] = variables[name].tracked(model.horizon)
        past = {name: variable.accrued(start) if start else ZERO for name, variable in variables.items()}
        atoms = _outcome(model, table, start, variables).atoms.items()
        try:
            return order.value(
                Mixture((Point({n: x + past[n] for n, x in p.values.items()}), m) for p, m in atoms)
            )
        except Undefined as error:
            raise ModelError(
                f"{error.expression} is undefined ({error}) under this policy",
                "Guard it with an if.",
                "preference",
            ) from None


def _lottery(model: Model, raw: Any) -> Mixture:
    numbers, atoms = Numbers(model.parameters, model.snap), []
    with located("lottery"):
        chances = {text: numbers.number(p) for text, p in mapping(raw, "trajectory → probability").items()}
        for text, chance in numbers.distribution(chances, "lottery").items():
            limits.tick()
            if (trajectory := tuple(text.split())) not in model.scope:
                raise ModelError(
                    f"'{excerpt(text)}' is no trajectory of the domain",
                    f"Write one that can occur, whole, with {model.horizon} actions.",
                )
            atoms.append((Point({}, trajectory), chance))
    return Mixture(atoms)


def frequencies(
    model: Source,
    feature: str,
    policy: Policy | None = None,
    history: str | History | None = None,
    *,
    lottery: Mapping[str, Any] | None = None,
    t1: int = 0,
    t2: int | None = None,
    timeout: float | None = limits.DEFAULT_TIMEOUT,
) -> Distribution[Pair]:
    """Paper A's Definition 26, over the steps t1 ≤ t < t2: (label, action) → frequency.

    It is that of D^π(h), or of a `lottery` of trajectory → probability. It is empty where those γ sum to 0.
    """
    with _asking(model, timeout) as model:
        if (policy is None) == (lottery is None) or (policy is None and history is not None):
            raise ModelError("it is unclear whose frequencies are meant", "Give a policy, or lottery= alone.")
        with located("t2"):
            end = Numbers().whole(model.horizon if t2 is None else t2, 0, model.horizon)
        with located("t1"):
            times = range(Numbers().whole(t1, 0, end), end)
        own = _feature(model, feature)
        total = sum(own.gamma[t] for t in times) or ONE
        window = replace(own, gamma=tuple(x / total if t in times else ZERO for t, x in enumerate(own.gamma)))
        if policy is None:
            return Distribution(counts(window, _lottery(model, lottery)))
        start = _start(model, history)
        flow = Flow(model, _policy(model, policy), start, [own.monitor])
        past = replace(window, gamma=window.gamma[: flow.first])
        found: Distribution[Pair] = Distribution(
            counts(past, Mixture.sure(Point({}, start))) if start else {}
        )
        for move in flow.moves():
            if move.t >= end:
                break
            if window.gamma[move.t]:
                found[own.label(move.states[0]), move.action] += window.gamma[move.t] * move.mass
        return found


def _blend(parts: Sequence[tuple[Fraction, Mapping[Pair, Fraction]]]) -> Distribution[Pair]:
    limits.tick()
    weights = [weight for weight, part in parts if weight]
    kept = [part for weight, part in parts if weight]
    pairs = dict.fromkeys(pair for part in kept for pair in part)
    return Distribution((pair, dot(weights, [part.get(pair, ZERO) for part in kept])) for pair in pairs)


def _recursion(
    model: Model, feature: Feature, policy: Table[Row], leq: Callable[[Any, Any], object]
) -> Result:
    coarse = labelled(model.attainable, feature)
    graph, origins = coarse.refined(policy)
    later: Mapping[int, Distribution[Pair]] = dict.fromkeys(graph.layers[-1], Distribution())
    left = ZERO
    for t in reversed(range(model.horizon)):
        left += feature.gamma[t]
        share, now = feature.gamma[t] / (left or ONE), {}
        for node in graph.layers[t]:
            label = feature.label(coarse.state(origins[node], feature.monitor))
            after = {
                a: _blend([(share, {(label, a): ONE}), *(((1 - share) * p, later[n]) for _, p, n in row)])
                for a, row in graph.moves[node].items()
            }
            now[node] = _blend([(p, after[a]) for a, p in policy.entry(graph.state(node, policy)).items()])
            for action, rival in after.items() if left else ():
                if not leq(rival, now[node]):
                    history = " ".join(graph.history(t, node))
                    sides = {"own": nested(now[node]), "rival": nested(rival)}
                    reason = f"at '{brief(history)}' the policy's frequencies are not as good as those after {action}"
                    return Result(Verdict.FAILS, reason, {"history": history, "action": action, **sides})
        later = now
    return Result(
        Verdict.HOLDS, "at every attainable history the policy's frequencies are as good as any action's"
    )


def frequency_recursion(
    model: Source,
    feature: str,
    policy: Policy,
    leq: Callable[[Distribution[Pair], Distribution[Pair]], object],
    *,
    timeout: float | None = limits.DEFAULT_TIMEOUT,
) -> Result:
    """Whether the policy satisfies paper A's recursion (14), where `leq(f, g)` says that f ⪯ g for frequencies.

    Nothing is asked at a time from which the γ sum to 0. The kernel cannot replay `leq`, so there is no evidence.
    """
    try:
        with _asking(model, timeout) as model:
            result = _recursion(model, _feature(model, feature), _policy(model, policy), leq)
    except Undecided as error:
        result = unknown(str(error))
    return replace(result, name="frequency_recursion")


def shortest_window(model: Source, *, timeout: float | None = limits.DEFAULT_TIMEOUT) -> int | None:
    """The least k for which some optimal policy reads only the time and the last k observations and actions between.

    It is None if no policy is optimal. `timeout` is for each k; an open check raises `Undecided`.
    """
    with _asking(model, None) as model:
        gamma = (ONE,) * model.horizon
        windows = {str(k): Feature(Window(k), str, gamma) for k in range(model.horizon)}
        inquiry = Inquiry(replace(model, features=windows), timeout)

        def holds(check: str, open_question: str) -> bool:
            if not (result := inquiry.result(check)).decided:
                raise Undecided(f"it is open whether {open_question}: {result.reason}")
            return result.verdict == Verdict.HOLDS

        inquiry.result("defined")
        if not holds("optimal_policy", "any policy is optimal"):
            return None
        enough = (k for k in windows if holds(f"feature.{k}.optimal_policy", f"a window of {k} is enough"))
        # A window of T observations is the whole history at every decision.
        return int(next(enough, model.horizon))
