"""A predicate of your own as the goal: four policies that beat each other in a ring."""

import networkx

import ordcheck


def rings(model: ordcheck.Model) -> list[list[str]]:
    return [cycle for cycle in networkx.simple_cycles(ordcheck.duel(model).graph) if len(cycle) == 4]


stock = {
    "outcomes": {f"pays{n}": {"r": n} for n in range(5)},
    "feedback": {"reward": "r", "link": "noiseless"},
}
# The wanted verdict follows from the predicate. It is given as it lets the search skip most candidates.
find = ordcheck.search(stock, "duel.acyclic=false", where=rings)
print(find.summary)
print(" beats ".join(rings(find.model)[0]), "beats the first")
