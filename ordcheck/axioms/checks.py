"""The checks of the six axioms."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ordcheck.inquiry import Inquiry
from ordcheck.kernel.axioms import SUFFICIENT
from ordcheck.kernel.structure import structure
from ordcheck.model import limits
from ordcheck.model.arithmetic import Truth, every, negate
from ordcheck.model.errors import Undecided
from ordcheck.model.preferences import UNIVERSAL_AXIOMS, Preference, chain, interpolates
from ordcheck.results import Result, Verdict, holds, unknown

if TYPE_CHECKING:
    from ordcheck.smt.terms import Query


def _by_rule(inquiry: Inquiry, axiom: str) -> Result | None:
    form = structure(inquiry.judge, inquiry.domain)
    for name, rule in SUFFICIENT.items():
        with suppress(Undecided), limits.time_share(1 / 2):
            if (
                axiom in rule.axioms
                and rule.applies(form)
                and all(inquiry.sibling(premise).verdict == Verdict.HOLDS for premise in rule.premises)
            ):
                return holds(rule.because, name)
    return None


def _cuts(order: Preference, *lotteries: Any) -> Any:
    from ordcheck.axioms.cuts import find_cuts

    return find_cuts(partial(interpolates, order, *lotteries)) if chain(order, *lotteries) else None


def _no_weight(order: Preference, query: "Query", *lotteries: Any) -> Truth:
    def misses() -> Truth:
        alpha = query.real("alpha")
        query.require(every((alpha >= 0, alpha <= 1)))
        return negate(partial(interpolates, order, *lotteries)(alpha))

    return every((chain(order, *lotteries), query.for_all(misses)))


def _violations(
    order: Preference, axiom: str
) -> tuple[str, bool, Callable[..., Truth], Callable[..., object]]:
    """The unknowns of a violation, and the violation as the solver and as exact arithmetic read it."""
    if axiom == "interpolation":
        return "ABC", False, partial(_no_weight, order), lambda *found: _cuts(order, *found) is not None
    row = UNIVERSAL_AXIOMS[axiom]

    def violated(*found: Any) -> Truth:
        return negate(row.formula(order, *found))

    return row.lotteries, row.weighted, lambda _, *found: violated(*found), violated


def _decide(axiom: str, inquiry: Inquiry, subject: str) -> Result:
    model, defined = inquiry.model, inquiry.sibling("defined")
    if defined.decided and (result := _by_rule(inquiry, axiom)) is not None:
        return result
    from ordcheck.axioms.search import Hunt
    from ordcheck.axioms.witnesses import failure

    found = Hunt(inquiry, *_violations(model.preference, axiom)).run()
    if isinstance(found, list):
        return failure(
            model, axiom, found, _cuts(model.preference, *found) if axiom == "interpolation" else ()
        )
    if not defined.decided:
        return unknown(f"it is open whether the preference is defined on every lottery: {defined.reason}")
    if found.lotteries is None:
        return holds(
            "the solver proves that there is no counterexample",
            "unsat",
            queries={"unsat": found.query.text()},
        )
    return failure(model, axiom, [*found.lotteries, *found.weights], query=found.query.text())


reflexive = partial(_decide, "reflexive")
transitive = partial(_decide, "transitive")
total = partial(_decide, "total")
consistent = partial(_decide, "consistent")
convex = partial(_decide, "convex")
interpolation = partial(_decide, "interpolation")
