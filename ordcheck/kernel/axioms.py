"""Rules for the six axioms, and for `defined`: that the preference has a value on every lottery."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ordcheck.kernel.curves import never
from ordcheck.kernel.judge import Claim, number, require
from ordcheck.kernel.structure import Structure, structure
from ordcheck.model.preferences import AXIOMS, UNIVERSAL_AXIOMS, chain, interpolates


class Sufficient(NamedTuple):
    """If the premises hold and the preference has this form, the axioms hold."""

    axioms: tuple[str, ...]
    applies: Callable[[Structure], object]
    because: str
    premises: tuple[str, ...] = ()


def _each_score(form: Structure, linear: bool) -> bool:
    """A Pareto order is the meet of its scores' orders, and inherits what they all have."""
    normals = form.normals if form.preference.form == "pareto" else [form.normal] if form.normal else None
    return normals is not None and all(normal.linear or not linear for normal in normals)


SUFFICIENT = {
    "score": Sufficient(
        ("reflexive", "transitive", "total"), lambda s: s.ranked, "scores rank the lotteries"
    ),
    "pareto": Sufficient(("reflexive", "transitive"), lambda s: s.scores, "it compares scores one by one"),
    "two_sided": Sufficient(
        ("reflexive", "total"),
        lambda s: s.complete,
        "if the inequality fails, it holds with A and B exchanged",
    ),
    "linear": Sufficient(
        ("consistent", "convex"),
        partial(_each_score, linear=True),
        "each score is strictly monotone in one mean",
    ),
    "normal_form": Sufficient(
        ("consistent",),
        partial(_each_score, linear=False),
        "it compares means, worst or best cases, or an unacceptable risk before all else",
    ),
    "utility": Sufficient(("interpolation",), lambda s: s.utility, "one mean gives the order"),
    # The weights with αA + (1−α)C ⪯ B and those with ⪰ B are closed, not empty, and cover [0, 1].
    "closed": Sufficient(("interpolation",), lambda s: s.closed, "it is total and continuous", ("total",)),
    "two_values": Sufficient(
        ("interpolation",), lambda s: s.two_valued, "with two scores only, B ties with A or C"
    ),
    "from_total": Sufficient(("reflexive",), lambda s: True, "it is total", ("total",)),
}


def _sufficient(rule: Sufficient, claim: Claim) -> None:
    for premise in ("defined", *rule.premises):
        claim.need_sibling(premise)
    require(rule.applies(structure(claim.judge, claim.domain)), "the preference does not have this form")


def _bounds(claim: Claim) -> None:
    require(structure(claim.judge, claim.domain).defined, "bounds do not show that it is defined")


def unsat(claim: Claim) -> None:
    if claim.kind != "defined":
        claim.need_sibling("defined")
    claim.trust_solver()


def _counterexample(claim: Claim) -> None:
    axiom = UNIVERSAL_AXIOMS[claim.kind]
    weights = [number(claim.get("alpha", str))] if axiom.weighted else []
    require(all(0 < alpha < 1 for alpha in weights), "the weight is not strictly between 0 and 1")
    lotteries = map(claim.lottery, axiom.lotteries)
    require(
        not axiom.formula(claim.model.preference, *lotteries, *weights), "these lotteries satisfy the axiom"
    )


def _no_weight(claim: Claim) -> None:
    order, lotteries = claim.model.preference, [claim.lottery(name) for name in "ABC"]
    require(chain(order, *lotteries), "it is not so that A ⪯ B ⪯ C")
    cuts = [number(cut) for cut in claim.get("cuts", list)]
    require(
        never(partial(interpolates, order, *lotteries), cuts), "some weight may make the mixture tie with B"
    )


RULES: dict[tuple[str, str, str], Callable[[Claim], None]] = {
    ("defined", "holds", "bounds"): _bounds,
    **{
        (axiom, "holds", name): partial(_sufficient, rule)
        for name, rule in SUFFICIENT.items()
        for axiom in rule.axioms
    },
    **{(axiom, "holds", "unsat"): unsat for axiom in ("defined", *AXIOMS)},
    **{(axiom, "fails", "sat"): Claim.trust_solver for axiom in AXIOMS},
    **{(axiom, "fails", "counterexample"): _counterexample for axiom in UNIVERSAL_AXIOMS},
    ("interpolation", "fails", "no_weight"): _no_weight,
}
