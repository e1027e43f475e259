"""The assertions that users put in their own suites."""

import pytest
from strategies import CASES

import ordcheck
from ordcheck import testing

REWARDED, RISKY = (CASES / "papers" / f"a-{name}.json" for name in ("theorem-33", "example-12"))


def test_true_statements_pass():
    testing.assert_holds(REWARDED, "reward", "feature.last.markov_reward")
    testing.assert_fails(RISKY, "convex", "reward")
    testing.assert_claims(REWARDED)
    testing.assert_value(REWARDED, 5.125)
    testing.assert_optimal_actions(REWARDED, {"x": "b", "x a x a x": ["a"]})
    testing.assert_same_order(REWARDED, {"minimize": "1 - 2 * E(r)"})


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        (lambda: testing.assert_holds(RISKY, "total", "convex"), r"expected convex to hold[\s\S]*Let A = "),
        (lambda: testing.assert_holds(RISKY, "reward"), r"convex: fails[\s\S]*Let A = "),
        (lambda: testing.assert_fails(REWARDED, "reward"), r"expected reward to fail[\s\S]*E\(r\)"),
        (lambda: testing.assert_value(REWARDED, 0), "the value is 41/8, not 0"),
        (lambda: testing.assert_optimal_actions(REWARDED, {"x": ["a", "b"]}), "they are {b}, not {a, b}"),
        (lambda: testing.assert_same_order(REWARDED, {"minimize": "E(r)"}), "The second has A ≻ B"),
        (
            lambda: testing.assert_claims(ordcheck.load(REWARDED, horizon=2)),
            "claims nothing\nexpect is set aside",
        ),
        (
            lambda: testing.assert_claims({**ordcheck.load(REWARDED).document, "expect": {"value": 0}}),
            "the value is 41/8, not 0",
        ),
    ],
)
def test_a_failure_shows_the_witness(statement, shown):
    with pytest.raises(AssertionError, match=shown):
        statement()


@pytest.mark.parametrize("assertion", [testing.assert_holds, testing.assert_fails])
def test_an_undecided_check_never_passes(assertion):
    with pytest.raises(AssertionError, match="unknown"):
        assertion(RISKY, "convex", timeout=1e-9)
    with pytest.raises(AssertionError, match="inapplicable"):
        assertion(RISKY, "duel.sst")


def test_a_mistake_in_the_test_is_no_failed_assertion():
    with pytest.raises(ordcheck.ModelError, match="Did you mean 'convex'"):
        testing.assert_fails(RISKY, "convx")
    with pytest.raises(ordcheck.ModelError, match="no history is given"):
        testing.assert_optimal_actions(REWARDED, {})
