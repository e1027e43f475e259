"""The axiom checks against brute force."""

from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle, lottery_from_json, mix
from strategies import CASES, CONSISTENT, INCONSISTENT, documents

import ordcheck

AXIOMS = ["reflexive", "transitive", "total", "consistent", "convex", "interpolation"]
HALF = Fraction(1, 2)


def violates(oracle, axiom, a, b=None, c=None, alpha=HALF):
    leq = oracle.leq
    if axiom == "reflexive":
        return not leq(a, a)
    if axiom == "total":
        return not (leq(a, b) or leq(b, a))
    if axiom == "transitive":
        return leq(a, b) and leq(b, c) and not leq(a, c)
    if axiom == "interpolation":  # on a grid, so it can confirm a witness and never find one
        mixtures = [
            mix((w, a), (1 - w, c)) for w in {Fraction(n, d) for d in range(1, 9) for n in range(d + 1)}
        ]
        return leq(a, b) and leq(b, c) and not any(leq(m, b) and leq(b, m) for m in mixtures)
    mixed = leq(mix((alpha, a), (1 - alpha, c)), mix((alpha, b), (1 - alpha, c)))
    return leq(a, b) != mixed if axiom == "convex" else leq(a, b) and not mixed


def hold_against_oracle(document):
    oracle, report = Oracle(document), ordcheck.verify(document, only=AXIOMS, timeout=20)
    kinds = {tuple(oracle.values(w).values()): w for w in oracle.trajectories}
    sure = [{w: Fraction(1)} for w in list(kinds.values())[:3]]
    grid = sure + [mix((HALF, a), (HALF, b)) for a, b in combinations(sure, 2)][:2]
    for axiom, result in report.checks.items():
        assert result.decided, result
        if result.verdict == "fails":
            witness = result.to_json()["witness"]
            lotteries = [lottery_from_json(witness[name]) for name in "ABC" if name in witness]
            assert all(w in oracle.trajectories for lottery in lotteries for w in lottery)
            assert violates(oracle, axiom, *lotteries, alpha=Fraction(witness.get("alpha", HALF)))
            assert result.evidence == "checked"
        elif axiom != "interpolation":
            size = {"reflexive": 1, "total": 2}.get(axiom, 3)
            assert not any(violates(oracle, axiom, *found) for found in product(grid, repeat=size)), axiom


@given(documents(CONSISTENT + INCONSISTENT))
def test_random_models(document):
    hold_against_oracle(document)


FUNCTIONALS = [
    "E(x)",
    "E(y)",
    "P(x > y)",
    "worst(x)",
    "best(y)",
    "quantile(x, 1/2)",
    "CVaR(y, 1/2)",
    "1",
    "-2",
]
FORMS = [
    "{} + {}",
    "{} - {}",
    "min({}, {})",
    "max({}, {})",
    "abs({} - {})",
    "{} if P(y) == 0 else {}",
    "{} if not P(x < 1) else -3 - {}",
]
scores = st.sampled_from(FUNCTIONALS) | st.builds(
    str.format, st.sampled_from(FORMS), st.sampled_from(FUNCTIONALS), st.sampled_from(FUNCTIONALS)
)
preferences = st.dictionaries(
    st.sampled_from(["maximize", "minimize"]), scores, min_size=1, max_size=1
) | st.dictionaries(
    st.sampled_from(["lexicographic", "pareto"]),
    st.lists(st.sampled_from(FUNCTIONALS), min_size=1, max_size=3),
    min_size=1,
    max_size=1,
)
outcome = st.fixed_dictionaries({"x": st.integers(-1, 2), "y": st.integers(0, 2)})


@settings(max_examples=settings().max_examples * 2)
@given(st.fixed_dictionaries({"u": outcome, "v": outcome, "w": outcome}), preferences)
def test_random_preferences(outcomes, preference):
    hold_against_oracle({"outcomes": outcomes, "preference": preference})


def three(preference, values=(0, 1, 2)):
    return {"outcomes": {f"d{i}": {"x": x} for i, x in enumerate(values)}, "preference": preference}


@pytest.mark.parametrize(
    ("preference", "verdicts"),
    [
        ({"maximize": "-log(E(exp(-x)))"}, "++++++"),
        ({"maximize": "E(x) - sqrt(Var(x))"}, "+++--+"),
        ({"maximize": "E(x) - E(x) ** 2 / 10"}, "++++++"),  # monotone on [0, 2], which only the solver sees
        ({"maximize": "E(x) - E(x) ** 2 / 3"}, "+++--+"),
        ({"maximize": "E(x) + exp(E(x))"}, "++++++"),
        ({"maximize": "E(log(x)) if P(x > 0) == 1 else -5"}, "++++--"),
        ({"maximize": "E(x) / P(x > 0) if P(x > 0) > 0 else 0"}, "+++---"),
        ({"maximize": "E(x) if worst(x) >= 1 else -1"}, "++++--"),
        ({"maximize": "E(x) if Var(x) <= 1/2 else -1"}, "+++---"),
        ({"lexicographic": ["E(x)", "E(2 * x + 1)"]}, "++++++"),
        ({"relation": "E(A.x) < E(B.x)"}, "-+-++-"),
        ({"relation": "E(B.x - A.x) >= 0"}, "++++++"),
        ({"relation": "CVaR(A.x, 1/2) <= CVaR(B.x, 1/2)"}, "+++--+"),
        ({"relation": "P(A.x <= 0) >= P(B.x <= 0) and P(A.x <= 1) >= P(B.x <= 1)"}, "++-++-"),
    ],
    ids=str,
)
def test_everyday_objectives(preference, verdicts):
    report = ordcheck.verify(three(preference), only=AXIOMS, timeout=60)
    assert "".join({"holds": "+", "fails": "-"}.get(report[a].verdict, "?") for a in AXIOMS) == verdicts


def test_a_witness_that_needs_a_rare_weight_is_found_by_the_solver():
    report = ordcheck.verify(
        three({"maximize": "E(x) if abs(E(x) - 1.2345) > 0.00001 else 0"}), only="consistent"
    )
    assert (report["consistent"].verdict, report["consistent"].evidence) == ("fails", "checked")


@pytest.mark.parametrize(
    "score",
    ["1 / (E(x) - 1/7)", "log(E(x))", "E(1 / x)", "sqrt(1/2 - Var(x))", "E(1 / x) if E(x) > 1 else 0"],
)
def test_an_undefined_score_is_refused_with_a_lottery(score):
    with pytest.raises(ordcheck.ModelError, match=r"is undefined .* on the lottery .*d\d"):
        ordcheck.verify(three({"maximize": score}))


def test_the_domain_all_reaches_unattainable_trajectories():
    report = ordcheck.verify(ordcheck.load(CASES / "papers/a-attainable-only.json", domain="all"))
    assert report["consistent"].verdict == "fails"
    assert (report["optimal_policy"].verdict, report["optimal_policy"].evidence) == ("holds", "checked")
    assert "attainable.consistent" in report.certificate["premises"]


@pytest.mark.parametrize("score", ["E(r) - Var(r)", "CVaR(r, 1/20)", "quantile(r, 1/2)"])
def test_a_long_discounted_sum_needs_no_list_of_its_values(score):
    model = {
        "observations": ["p", "q"],
        "actions": ["a", "b"],
        "horizon": 150,
        "initial": {"p": 1},
        "transitions": {"*": {"*": {"p": "1/2", "q": "1/2"}}},
        "variables": {"r": {"sum": {"p": {"a": 1}, "q": {"b": 3}}, "discount": "0.9"}},
        "preference": {"maximize": score},
    }
    report = ordcheck.verify(model, only=AXIOMS, timeout=60)
    assert all(result.evidence == "checked" for result in report.checks.values())
    assert report["consistent"].verdict == "fails"
