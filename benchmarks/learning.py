"""Repeats the experiment of paper B: the exact gap against the budget, for PEPS and two baselines.

    python benchmarks/learning.py [--runs 32] [--output docs/learning.svg]

It needs the extra `plot`. Run n uses the seed n, for the environment and for the learners.
"""

import io
from fractions import Fraction
from itertools import combinations, cycle
from pathlib import Path
from statistics import fmean, stdev

import click

from ordcheck import load
from ordcheck.formats.files import write_text
from ordcheck.learning import gridworld, random_mdp
from ordcheck.learning.bandits import BeatTheMean
from ordcheck.learning.explorers import Explorer, QLearning
from ordcheck.learning.options import ALGORITHMS
from ordcheck.learning.process import markov_process
from ordcheck.learning.run import optimal_value, prepare

# Each with the paper's S′, its number of states in which an action is taken.
ENVIRONMENTS = {"Grid": (gridworld, 15), "Random MDP": (random_mdp, 20)}
LINKS = {
    "BTL, c = 1": {"link": "btl", "scale": 1},
    "BTL, c = 0.001": {"link": "btl", "scale": "0.001"},
    "linear, slope 0.01": {"link": "linear", "slope": "0.01"},
    "noiseless": {"link": "noiseless"},
}
BUDGETS = (2, 4, 6, 8, 32, 128, 512)  # in episodes for each state; the paper stops at 8
TABULATED = (2, 8, 512)


class RoundRobin:
    """A bandit that compares all pairs in turn, and picks the highest rate of wins."""

    def __init__(self, arms, accuracy, delta, random):
        self.arms = random.sample(range(arms), arms)
        self.pairs = cycle(combinations(self.arms, 2))
        self.wins, self.games = [0] * arms, [0] * arms

    def query(self):
        self.pair = next(self.pairs)
        return self.pair

    def observe(self, first_won):
        self.wins[self.pair[not first_won]] += 1
        for arm in self.pair:
            self.games[arm] += 1

    def best(self):
        return max(self.arms, key=lambda arm: self.wins[arm] / self.games[arm] if self.games[arm] else 0.5)


class Wanderer(Explorer):
    """Plays every action with equal chance, and learns nothing."""

    def _meet(self, state, actions):
        self._scores[state] = [0.0] * actions

    def _learn(self, path):
        for state, _, _ in path:
            self._choose(state)


# Bandit, explorer, and whether it spends the budget. With none spent, the random first policy is left.
METHODS = {
    "PEPS": (BeatTheMean, QLearning, True),
    "uniform allocation": (RoundRobin, Wanderer, True),
    "random policy": (RoundRobin, Wanderer, False),
}


def gaps(generator, states, link, seed, budgets):
    """method → the gap at each budget. This is `learn`, less the work that is the same for every budget."""
    model, plan = load(generator(seed, **link)), ALGORITHMS["peps-budget"]
    process, optimum = markov_process(model, "reward"), optimal_value(model, model.feedback)

    def gap(bandit, explorer, episodes):
        tenth = Fraction(1, 10)
        learner, _ = prepare(process, model.feedback, seed, plan, bandit, explorer, tenth, tenth, episodes)
        if episodes:
            plan.run(learner)
        return float(optimum - process.value(learner.policy))

    return {
        method: [gap(bandit, explorer, spends * budget * states) for budget in budgets]
        for method, (bandit, explorer, spends) in METHODS.items()
    }


def summary(runs, method):
    """The means and the standard deviations over the runs, at each budget."""
    columns = list(zip(*(run[method] for run in runs), strict=True))
    return list(map(fmean, columns)), list(map(stdev, columns))


def picture(results, budgets):
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.hashsalt": "ordcheck", "svg.fonttype": "none", "font.size": 9})
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    panels = figure.subplots(len(ENVIRONMENTS), len(LINKS), sharex=True, sharey="row")
    styles = (("#0072b2", "o-"), ("#d55e00", "s-"), ("#666666", "--"))
    for axes, ((environment, link), runs) in zip(panels.flat, results.items(), strict=True):
        axes.axvspan(2, 8, color="#f0f0f0", label="the paper's budgets")
        for method, (colour, style) in zip(METHODS, styles, strict=True):
            means, deviations = summary(runs, method)
            axes.plot(budgets, means, style, color=colour, label=method, markersize=3)
            if METHODS[method][2]:
                band = [(max(0, m - d), m + d) for m, d in zip(means, deviations, strict=True)]
                axes.fill_between(budgets, *zip(*band, strict=True), color=colour, alpha=0.14, linewidth=0)
        axes.set_xscale("log", base=2)
        axes.set_xticks(ticks := budgets[:1] + budgets[3:], list(map(str, ticks)))
        axes.set_title(f"{environment}: {link}", fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("budget, in episodes for each state", fontsize=9)
    figure.supylabel(f"gap to the optimal value: mean and deviation of {len(runs)} runs", fontsize=9)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


@click.command(help=__doc__)
@click.option("--runs", type=click.IntRange(2), default=32, show_default=True)
@click.option(
    "--most", type=click.IntRange(8), default=BUDGETS[-1], help="The largest budget for each state."
)
@click.option("--output", type=Path, default=Path(__file__).parent.parent / "docs" / "learning.svg")
def main(runs, most, output):
    budgets = [budget for budget in BUDGETS if budget <= most]
    shown = [budget for budget in TABULATED if budget <= most]
    heads = [f"{method.split()[0]}, {budget}" for budget in shown for method in list(METHODS)[:2]]
    print(f"| Environment | Link | random | {' | '.join(heads)} |\n|{'---|' * (3 + len(heads))}")
    results = {}
    for environment, (generator, states) in ENVIRONMENTS.items():
        for name, link in LINKS.items():
            found = results[environment, name] = [
                gaps(generator, states, link, n, budgets) for n in range(runs)
            ]
            *learners, (blind, _) = (summary(found, method) for method in METHODS)
            places = map(budgets.index, shown)
            cells = [f"{means[i]:.2f} ± {spreads[i]:.2f}" for i in places for means, spreads in learners]
            print(f"| {environment} | {name} | {blind[0]:.2f} | {' | '.join(cells)} |", flush=True)
    text = io.StringIO()
    picture(results, budgets).savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    write_text(output, text.getvalue())


if __name__ == "__main__":
    main()
