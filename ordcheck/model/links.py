"""The five links: how a difference in reward becomes a chance of winning."""

from fractions import Fraction

from ordcheck.model.arithmetic import ONE, ZERO, Number, apply, divide, power, sign
from ordcheck.model.errors import ModelError
from ordcheck.model.model import Feedback
from ordcheck.model.numbers import show

HALF = Fraction(1, 2)


def advantage(feedback: Feedback, d: Fraction) -> Number:
    """φ: the chance, less 1/2, that a trajectory wins against one whose reward is lower by d.

    It is a Fraction, or an exact Real under btl and thurstone.
    """
    if d <= 0:
        # Every link is odd. Writing it so makes φ(d) + φ(−d) cancel term by term.
        return -advantage(feedback, -d) if d else ZERO
    if feedback.parameter is None:
        return HALF
    if feedback.link == "constant":
        return feedback.parameter
    if feedback.link == "btl":
        return divide(ONE, ONE + apply("exp", -d / feedback.parameter)) - HALF
    if feedback.link == "thurstone":
        return apply("erf", d / feedback.parameter * power(HALF, HALF)) * HALF
    if abs(feedback.parameter * d) > HALF:
        raise ModelError(
            f"two trajectories differ in reward by {show(d)}, so their chances of winning leave [0, 1]",
            f"Give a slope no steeper than {show(sign(feedback.parameter) * HALF / d)}.",
            "feedback > slope",
        )
    return feedback.parameter * d
