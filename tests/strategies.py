"""Random model documents: tiny, history-dependent, and full of ties."""

from pathlib import Path

from hypothesis import strategies as st

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"

OBSERVATIONS, ACTIONS = ["p", "q"], ["a", "b"]
PATTERNS = ["p", "q", "a p", "b *", "q ...", "^ p a ...", "p * q", "b q ...", "^ q", "a ... q", "p|q a *"]
ROWS = [{"p": 1}, {"q": 1}, {"p": "1/2", "q": "1/2"}, {"p": "1/3", "q": "2/3"}]

small = st.integers(-1, 2)
rows = st.sampled_from(ROWS)
patterns = st.sampled_from(PATTERNS)


@st.composite
def tables(draw, entries):
    """One key a layer, so that keys never clash."""
    keys = draw(st.lists(patterns, max_size=3, unique=True))
    return [*({key: draw(entries)} for key in keys), {"*": draw(entries)}]


def moves(unavailable=True):
    return st.fixed_dictionaries(
        {"a": rows, "b": st.sampled_from([*ROWS, *ROWS, None] if unavailable else ROWS)}
    )


rewards = small | st.dictionaries(
    st.sampled_from([*ACTIONS, "*"]), small | st.dictionaries(st.sampled_from([*OBSERVATIONS, "*"]), small)
)
events = st.fixed_dictionaries({"event": patterns})
variables = st.one_of(
    st.fixed_dictionaries({"sum": tables(rewards)}, optional={"discount": st.just("1/2")}),
    st.fixed_dictionaries({"final": tables(small)}),
    events,
)
plays = st.sampled_from(["a", "b", {"a": "1/2", "b": "1/2"}, {"a": "1/4", "b": "3/4"}])
features = st.one_of(
    st.fixed_dictionaries({"last": st.integers(0, 2)}),
    st.fixed_dictionaries({"table": tables(st.sampled_from(["u", "v"]))}),
)


def documents(preferences, horizons=(1, 2), unavailable=True):
    """Models with the variables x and y, the event e and the feature f."""
    return st.fixed_dictionaries(
        {
            "observations": st.just(OBSERVATIONS),
            "actions": st.just(ACTIONS),
            "horizon": st.sampled_from(horizons),
            "initial": rows,
            "transitions": tables(moves(unavailable)),
            "variables": st.fixed_dictionaries({"x": variables, "y": variables, "e": events}),
            "preference": st.sampled_from(preferences),
            "features": st.fixed_dictionaries({"f": features}),
        }
    )


LINEAR = [
    {"maximize": "E(x)"},
    {"minimize": "E(x) - 2 * E(y)"},
    {"maximize": "P(x >= 1)"},
    {"maximize": "E(x * y)"},
]
CONVEX = [*LINEAR, {"lexicographic": ["E(x)", "E(y)"]}, {"lexicographic": ["-P(e)", "E(x + y)"]}]
CONSISTENT = [
    *CONVEX,
    {"maximize": "worst(x)"},
    {"minimize": "worst(x + y)"},
    {"maximize": "best(x)"},
    {"lexicographic": ["E(y)", "worst(x)"]},
    {"maximize": "E(x) if P(e) == 0 else -20 - P(e)"},
    {"maximize": "E(x) if P(e) == 1 else -20"},
]
INCONSISTENT = [
    {"maximize": "CVaR(x, 1/2)"},
    {"maximize": "E(x) - Var(x)"},
    {"maximize": "quantile(x, 1/2)"},
    {"minimize": "quantile(x, 1/3)"},
    {"maximize": "(E(x) + 9) / (E(y) + 9)"},
    {"maximize": "min(E(x), E(y))"},
    {"maximize": "max(E(x), E(y))"},
    {"maximize": "E(x) if P(e) <= 1/2 else -20"},
    {"minimize": "E(x) if not (P(e) > 1/3 or E(y) < 0) else 20"},
    {"maximize": "E(x) if P(e) == 1 else -E(x)"},
    {"maximize": "CVaR(x, 1/2) if P(e) == 0 else 3 * P(e)"},
    {"pareto": ["E(x)", "E(y)"]},
    {"relation": "P(A.x > B.x) <= P(B.x > A.x)"},
    {"relation": "E(A.x * A.x * B.y) <= E(B.x * B.x * A.y)"},
    {"relation": "E(A.x) <= E(B.x) + 1/2"},
]
