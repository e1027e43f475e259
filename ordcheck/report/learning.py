"""The terminal view of `learn`."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ordcheck.learning.run import Learned
from ordcheck.model.errors import excerpt
from ordcheck.model.model import Model
from ordcheck.model.numbers import show
from ordcheck.report.text import printable

_ROWS = 20  # of the policy
_STYLES = {"holds": "green", "fails": "red"}


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _section(console: Console, title: str, rows: list[tuple[str | Text, ...]]) -> None:
    table = Table.grid(padding=(0, 2))
    for _ in rows[0]:
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*(_text(cell) if isinstance(cell, str) else cell for cell in row))
    console.print()
    console.print(_text(title, "bold"))
    console.print(Padding(table, (0, 0, 0, 2), expand=False))


def show_learned(model: Model, learned: Learned) -> None:
    console, settings = Console(highlight=False), learned.settings
    parts = " and ".join(filter(None, (settings["bandit"], settings["explorer"])))
    console.print(
        _text(f"{model.name}: {settings['algorithm']} with {parts}, seed {settings['seed']}", "bold")
    )
    for note in learned.notes:
        console.print(_text(f"note: {note}", "yellow"))

    side, style = ("within", "green") if learned.within_epsilon else ("above", "red")
    spent = f"{learned.steps:,} steps, in {learned.episodes:,} of {settings['budget']:,} episodes"
    grade: list[tuple[str | Text, ...]] = [
        ("value", show(learned.value)),
        ("optimal value", show(learned.optimal_value)),
        ("gap", _text(f"{show(learned.gap)}, {side} ε = {show(settings['epsilon'])}", style)),
        ("sampled", f"{learned.comparisons:,} comparisons and {spent}"),
    ]
    _section(console, "Exact grade", grade)

    premises: list[tuple[str | Text, ...]] = []
    for name, result in learned.assumptions.items():
        verdict = result.verdict.value
        premises.append((name, _text(verdict, _STYLES.get(verdict, "yellow")), result.reason))
        if verdict == "fails":
            premises += [("", "", line) for line in result.explanation]
    _section(console, "Assumptions, over all policies", premises)
    console.print(
        Padding(_text(learned.guarantee, "green" if learned.guaranteed else "yellow"), (0, 2), expand=False)
    )

    entries: list[tuple[str | Text, ...]] = [
        (excerpt(key), a) for key, a in list(learned.policy.items())[:_ROWS]
    ]
    if more := len(learned.policy) - len(entries):
        entries.append((f"and {more:,} more; --json has all", ""))
    _section(console, "Policy", entries)
