"""For each of three objectives, build an environment in which no policy is optimal."""

import ordcheck

outcomes = {"low": {"x": 0}, "middle": {"x": 1}, "high": {"x": 2}}
for score in ("E(x) - Var(x)", "CVaR(x, 1/2)", "E(x)"):
    find = ordcheck.search({"outcomes": outcomes, "preference": {"maximize": score}}, "optimal_policy=false")
    print(f"{score}: {find.summary}")
    if find.found:
        print(find.report["optimal_policy"], end="\n\n")
