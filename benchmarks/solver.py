"""Times the solver beside Storm, and prints the tables of docs/benchmarks.md. Needs stormpy and gymnasium.

Every measurement is a fresh process, and every exact value is compared with the other side's.
"""

import compileall
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import click
import solver_models as models

from ordcheck.formats.files import write_text

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"
SCRATCH = tempfile.TemporaryDirectory()
REPEATS, PATIENCE = 5, 4.0  # a measurement is repeated until it has had either, in seconds


@dataclass(frozen=True)
class Case:
    title: str
    horizon: int
    source: Path | Callable[[Path], None]  # the file, or what writes it


def _random(
    size: int, horizon: int, denominators: models.Denominators = models.tenths, said: str = ""
) -> Case:
    write = partial(models.random_mdp, size=size, denominators=denominators)
    return Case(f"{size:,} states, T={horizon:,}{said}", horizon, write)


def _example_12(horizon: int) -> Case:
    return Case(f"T={horizon}", horizon, ROOT / "tests/cases/real/frozenlake-200-unacceptable-risk.json")


CASES = {
    "1k": _random(1000, 50),
    "10k": _random(10_000, 50),
    "100k": _random(100_000, 50),
    "t200": _random(1000, 200),
    "t1000": _random(300, 1000),
    "mixed": _random(1000, 100, models.three_to_twelve, ", denominators 3 to 12"),
    "primes": _random(300, 20, models.primes, ", a different prime denominator in each row"),
    "lake": Case("FrozenLake 8x8, T=200", 200, partial(models.toy_text, name="FrozenLake8x8-v1")),
    "taxi": Case("Taxi, T=200", 200, partial(models.toy_text, name="Taxi-v4")),
    "tiger": Case("Tiger POMDP, T=100", 100, ROOT / "docs/files/tiger.pomdp"),
    **{f"axioms{horizon}": _example_12(horizon) for horizon in (20, 50, 100, 200)},
}


@dataclass(frozen=True)
class Measure:
    value: str
    build: float
    solve: float
    whole: float  # the CPU time of the whole process
    megabytes: float


@cache
def _file(name: str) -> Path:
    source = CASES[name].source
    if isinstance(source, Path):
        return source
    # In a child, since a process that this one starts would otherwise inherit its peak memory.
    path = Path(SCRATCH.name) / f"{name}.drn"
    subprocess.run([sys.executable, __file__, "--write-model", path, name], check=True)
    return path


def _run(arguments: Sequence[object]) -> Measure:
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, cwd=ROOT) as child:
        output = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    if status:
        raise click.ClickException(f"{' '.join(map(str, arguments))} failed: {output[-500:].decode()}")
    data = json.loads(output)
    megabytes = usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    return Measure(data["value"], data.get("build", 0), data.get("solve", 0), seconds, megabytes)


@cache
def measure(side: str, name: str) -> Measure:
    """The best of a few runs. A side of `solver_sides.py`, or "command" for `ordcheck solve`."""
    click.echo(f"{name}: {side}", err=True)
    path, horizon = _file(name), CASES[name].horizon
    arguments = [ROOT / "benchmarks/solver_sides.py", side, path, horizon]
    if side == "command":
        arguments = ["-m", "ordcheck", "solve", path, "--horizon", horizon, "--maximize", "E(reward)"]
        arguments += ["--json", "--timeout", 600]
    runs: list[Measure] = []
    while len(runs) < REPEATS and sum(run.whole for run in runs) < PATIENCE:
        runs.append(_run(arguments))
    fields = ("build", "solve", "whole", "megabytes")
    return Measure(runs[0].value, *(min(getattr(run, field) for run in runs) for field in fields))


def agreeing(name: str, *sides: str) -> list[Measure]:
    measures = [measure(side, name) for side in sides]
    truth = Fraction(measures[0].value)
    for side, other in zip(sides, measures, strict=True):
        if abs(Fraction(other.value) - truth) > (abs(truth) / 10**6 if side == "floats" else 0):
            raise click.ClickException(f"{name}: the value of {side} is not that of {sides[0]}")
    return measures


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.2g}" if number < 1 else f"{number:.1f}"


def _time(seconds: float) -> str:
    return f"{_figure(seconds * 1000)} ms" if seconds < 1 else f"{seconds:.2f} s"


def _against(ratio: float, target: int | None) -> list[str]:
    return [f"**{_figure(ratio)}×**", f"{target}×{'' if ratio >= target else ', missed'}" if target else ""]


def _storm_row(name: str, target: int | None) -> list[str]:
    ours, storm, floats = agreeing(name, "tuned", "storm", "floats")
    return [
        *(_time(storm.solve), _time(ours.solve), *_against(storm.solve / ours.solve, target)),
        *(f"{_figure(ours.solve / floats.solve)}×", _time(storm.build), _time(ours.build)),
    ]


def _process_row(name: str, target: int | None) -> list[str]:
    ours, storm = agreeing(name, "command", "storm")
    return [_time(storm.whole), _time(ours.whole), *_against(storm.whole / ours.whole, target)]


def _plain_row(name: str, target: int | None) -> list[str]:
    ours, plain = agreeing(name, "tuned", "plain")
    return [_time(plain.solve), _time(ours.solve), *_against(plain.solve / ours.solve, target)]


def _scale_row(name: str, _: int | None) -> list[str]:
    ours, command, storm = agreeing(name, "tuned", "command", "storm")
    times = map(_time, (ours.build, ours.solve, command.whole))
    return [*times, f"{command.megabytes:,.0f} MB", _time(storm.whole), f"{storm.megabytes:,.0f} MB"]


def _axioms_row(name: str, _: int | None) -> list[str]:
    here, first = measure("axioms", name), measure("axioms", "axioms20")
    if "unknown" in here.value:
        raise click.ClickException(f"{name}: an axiom is undecided")
    growth = CASES[name].horizon / CASES["axioms20"].horizon
    return [_time(here.solve), f"{_figure(here.solve / first.solve)}×", f"{growth:g}×"]


@dataclass(frozen=True)
class Table:
    columns: str
    row: Callable[[str, int | None], list[str]]
    targets: dict[str, int | None]  # for each case, the least ratio that is aimed for

    def lines(self, names: Iterable[str]) -> Iterator[str]:
        yield f"| {self.columns} |"
        yield "|---|" + "--:|" * self.columns.count("|")
        for name in names:
            yield f"| {' | '.join([CASES[name].title, *self.row(name, self.targets[name])])} |"


TABLES = {
    "storm": Table(
        "Model | Storm, exact | ordcheck | Faster by | Target | Slower than Storm's floats by "
        "| Building: Storm | Building: ordcheck",
        _storm_row,
        {"1k": 5, "10k": 5, "t200": 20, "t1000": 50, "mixed": 20, "primes": 1, "lake": None, "taxi": None},
    ),
    "process": Table(
        "Model | Storm, exact | `ordcheck solve` | Faster by | Target", _process_row, {"t200": 4, "t1000": 15}
    ),
    "plain": Table(
        "Model | Plain recursion | Tuned | Faster by | Target", _plain_row, {"1k": 30, "tiger": None}
    ),
    "scale": Table(
        "Model | Building | Solving | Whole process | Peak memory | Storm: whole process | Storm: peak memory",
        _scale_row,
        dict.fromkeys(["10k", "100k"]),
    ),
    "axioms": Table(
        "Horizon | Six axioms | Time against T=20 | Horizon against T=20",
        _axioms_row,
        dict.fromkeys(name for name in CASES if name.startswith("axioms")),
    ),
}


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    named = [
        line for line in (info.read_text().splitlines() if info.exists() else ()) if "model name" in line
    ]
    processor = named[0].partition(": ")[2] if named else platform.machine()
    return (
        f"Measured on {processor} ({os.cpu_count()} cores), {platform.system()}, "
        f"Python {platform.python_version()}, numpy {version('numpy')}, stormpy {version('stormpy')}."
    )


def _update(key: str, text: str) -> None:
    """Replace what stands between the page's two marks for this key."""
    opening, closing = f"<!-- measured: {key} -->\n", "\n<!-- end -->"
    before, found, rest = PAGE.read_text(encoding="utf-8").partition(opening)
    if not found:
        raise click.ClickException(f"{PAGE} lacks the line {opening.strip()}")
    write_text(PAGE, before + opening + text + rest[rest.index(closing) :])


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--table", "tables", multiple=True, type=click.Choice(list(TABLES)), help="Only this table.")
@click.option("--update", is_flag=True, help="Also write the tables into docs/benchmarks.md.")
@click.option("--write-model", type=click.Path(path_type=Path), help="Only write the case's DRN file here.")
def main(cases: Sequence[str], tables: Sequence[str], update: bool, write_model: Path | None) -> None:
    sys.set_int_max_str_digits(0)
    if write_model:
        if len(cases) != 1 or isinstance(source := CASES[cases[0]].source, Path):
            raise click.UsageError("--write-model takes one case that is generated")
        source(write_model)
        return
    if update and cases:
        raise click.UsageError("--update writes whole tables, so it takes no cases")
    compileall.compile_dir(ROOT / "ordcheck", quiet=1)  # as installing does, and as Storm's side has it
    texts = {"machine": _machine()}
    click.echo(texts["machine"])
    for key in tables or TABLES:
        if names := [name for name in TABLES[key].targets if not cases or name in cases]:
            texts[key] = "\n".join(TABLES[key].lines(names))
            click.echo(f"\n{texts[key]}")
    for key, text in texts.items() if update else ():
        _update(key, text)


if __name__ == "__main__":
    with SCRATCH:
        main()
