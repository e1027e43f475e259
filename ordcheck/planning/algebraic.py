"""The same order with fewer logs and exps, which the solver knows only by bounds."""

from fractions import Fraction
from functools import reduce
from math import lcm

from ordcheck.kernel.shapes import core, varying
from ordcheck.kernel.structure import Structure
from ordcheck.model.arithmetic import ONE
from ordcheck.model.expressions import Expr, combination, constant
from ordcheck.model.preferences import Preference


def algebraic(form: Structure) -> Preference:
    """Each score without its monotone wrappers, and a sum of logs as a product. The preference must be defined."""
    if form.scores is None:
        return form.preference
    keys = []
    for written in form.scores:
        score = form.simplified(written)
        part, direction = (written, 1) if score is None else core(score, form.spans)
        logs = varying(part)
        if logs and all(log.op == "log" and isinstance(c, Fraction) for log, c in logs.items()):
            scale = lcm(*(c.denominator for c in logs.values()))
            powers = [Expr("**", (log.args[0], constant(c * scale))) for log, c in logs.items()]
            part = reduce(lambda x, y: Expr("*", (x, y)), powers)
        keys.append(combination([(direction * ONE, part)]))
    return Preference("lexicographic" if form.ranked else "pareto", tuple(keys))
