"""Paper A's Example 12 is consistent for some β only. Map the verdicts, then ask for a bad β."""

from fractions import Fraction

import ordcheck

model = {
    "parameters": {"beta": -1},
    "outcomes": {"slow": {"u": 2, "risk": 0}, "fast": {"u": 4, "risk": 0}, "crash": {"u": 5, "risk": 1}},
    "preference": {"maximize": "E(u) if P(risk) == 0 else beta * exp(P(risk))"},
}
print(ordcheck.sweep(model, {"beta": [Fraction(n, 2) for n in range(-2, 3)]}, only="consistent"))
print(ordcheck.search(model, "consistent=false", vary={"beta": (-1, "1/2")}).summary)
