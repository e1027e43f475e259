"""Random instances for the statements of paper A, and ordcheck's verdicts on them."""

from random import Random

from definitions import Embedded, Process, as_table
from hypothesis import settings
from hypothesis import strategies as st
from strategies import ACTIONS, OBSERVATIONS, documents, moves, rows, small, tables

import ordcheck

rngs = st.integers(0, 10**6).map(Random)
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
# Features whose next label follows from the label, the action and the observation.
RECURSIVE = [["q"], ["q", "q ..."], ["b *"], []]


def processes(preferences, horizons=(2,)):
    return documents(preferences, horizons).map(Process)


@st.composite
def embedded(draw, preferences, markov=True, horizons=(2,), features=RECURSIVE):
    """With `markov` the transitions read only the label."""
    horizon, patterns = draw(st.sampled_from(horizons)), draw(st.sampled_from(features))
    keys = [*patterns, "*"]
    environment = {
        "observations": OBSERVATIONS,
        "actions": ACTIONS,
        "horizon": horizon,
        "initial": draw(rows) if horizon < 3 else {"p": 1},
        "transitions": [{key: draw(moves())} for key in keys] if markov else draw(tables(moves())),
    }
    variables = {
        name: [{action: draw(values) for action in ACTIONS} for _ in keys]
        for name, values in (("x", small), ("y", small), ("e", st.sampled_from([0, 0, 1])))
    }
    gamma = draw(st.tuples(*[st.sampled_from([1, 1, 0, "1/2", 2])] * horizon).filter(any))
    return Embedded(environment, draw(st.sampled_from(preferences)), patterns, variables, list(gamma))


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
