"""Random instances for the statements of paper A, and ordcheck's verdicts on them.

An instance grows from one seed, with dense tables. In the plain models that Hypothesis favours, the past
seldom matters, so a theorem would pass on them with its premise left out.
"""

from random import Random

from definitions import Embedded, Process, as_table
from hypothesis import settings
from hypothesis import strategies as st
from strategies import ACTIONS, OBSERVATIONS, ROWS

import ordcheck

fewer = settings(max_examples=settings().max_examples // 2)

# Orders that satisfy the axioms of Theorem 13, and are not written as a mean.
DISGUISED = [
    {"maximize": "E(x) ** 3 + E(x)"},
    {"minimize": "1 / (20 + E(x - y))"},
    {"lexicographic": ["E(x + y)", "-2 * E(x) - 2 * E(y)"]},
    {"pareto": ["E(y)", "3 * E(y) + 1"]},
    {"relation": "E(A.x - B.x) <= E(B.y - A.y)"},
    {"maximize": "E(x) * abs(E(x))"},
]
# The patterns of features whose next label follows from the label, the action and the observation.
RECURSIVE = [["q"], ["q", "q ..."], ["b *"], []]
PAST = ["a p", "b q", "^ q", "p * q", "b *", "q * p"]


def drawn(make, *arguments, **options):
    return st.integers(0, 10**9).map(lambda seed: make(Random(seed), *arguments, **options))


def some(make, *arguments, **options):
    """Instances among which to look for a counterexample."""
    return (make(Random(seed), *arguments, **options) for seed in range(100))


def table(keys, entry):
    return [{key: entry()} for key in (*keys, "*")]


def amount(rng):
    return rng.randint(-1, 2)


def history_table(rng, entry):
    return table([*rng.sample(PAST, 2), "q"], entry)


def environment(rng, horizon, keys=None):
    """The transitions read only which of the `keys` matches first, if those are given."""

    def moves():
        return {"a": rng.choice(ROWS), "b": rng.choice([*ROWS, *ROWS, *ROWS, None])}

    return {
        "observations": OBSERVATIONS,
        "actions": ACTIONS,
        "horizon": horizon,
        "initial": rng.choice(ROWS if horizon < 3 else ROWS[:2]),
        "transitions": history_table(rng, moves) if keys is None else table(keys, moves),
    }


def weights(rng, horizon):
    gamma = rng.choices([1, 1, 0, "1/2", 2], k=horizon)
    return gamma if any(gamma) else [1] * horizon


def instance(rng, preferences, horizons=(2,)):
    """With the variables x and y, the event e, and a feature f that has at most two labels."""
    horizon = rng.choice(horizons)

    def variable():
        pay = history_table(rng, lambda: {action: amount(rng) for action in ACTIONS})
        return {
            "sum": pay if rng.random() < 0.7 else table(["q"], lambda: {rng.choice(ACTIONS): amount(rng)})
        }

    event = {"event": rng.choice(["b q ...", "a p", "^ * a ...", "b *", "a q ..."])}
    feature = rng.choice([{"last": 0}, {"last": 1}, {"table": {rng.choice(PAST): "u", "*": "v"}}])
    document = environment(rng, horizon) | {
        "variables": {"x": variable(), "y": variable(), "e": event},
        "preference": rng.choice(preferences),
        "features": {"f": feature | {"gamma": weights(rng, horizon)}},
    }
    return Process(document, rng)


def embedding(rng, preferences, markov=False, horizons=(2,), features=RECURSIVE):
    """With the variables x and y, and e, which is 0 or 1 on each pair of a label and an action."""
    horizon, patterns = rng.choice(horizons), rng.choice(features)
    variables = {
        name: [{action: rng.choice(values) for action in ACTIONS} for _ in range(len(patterns) + 1)]
        for name, values in (("x", range(-1, 3)), ("y", range(-1, 3)), ("e", [0, 0, 1]))
    }
    world = environment(rng, horizon, patterns if markov else None)
    return Embedded(world, rng.choice(preferences), patterns, variables, weights(rng, horizon), rng)


def judged(process, policies):
    """ordcheck's word on whether each policy is optimal."""
    named = {f"p{i}": as_table(process, policy) for i, policy in enumerate(policies)}
    return verdicts(process.document | {"policies": named}, ",".join(f"policy.{n}.optimal" for n in named))


def verdicts(document, names):
    """True or False for each of the checks, in the order named. Any other verdict fails the test."""
    report = ordcheck.verify(document, only=names, timeout=60)
    results = [report[name] for name in names.split(",")]
    assert all(result.decided for result in results), str(report)
    return [result.verdict == "holds" for result in results]
