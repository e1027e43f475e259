"""Patterns on histories, and the tables that they key."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from ordcheck.model.errors import HistoryError, ModelError, excerpt, suggest
from ordcheck.model.monitors import Monitor, State

T = TypeVar("T")
GAP = "..."


class Slot(NamedTuple):
    """What one name of a pattern accepts. None accepts any."""

    observations: frozenset[str] | None
    actions: frozenset[str] | None


class Pattern(NamedTuple):
    anchored: bool
    slots: tuple[Slot | None, ...]  # None is `...`


@dataclass(frozen=True)
class Interface:
    observations: Collection[str]
    actions: Collection[str]

    def pattern(self, text: str) -> Pattern:
        if text in self.observations:
            return Pattern(False, (Slot(frozenset([text]), frozenset()),))
        words = text.replace("…", GAP).split()
        anchored = words[:1] == ["^"]
        runs = [(gap, list(run)) for gap, run in groupby(words[anchored:], GAP.__eq__)]
        if not runs:
            raise ModelError(f"the pattern '{text}' names nothing", "Write * to match every history.")
        slots: list[Slot | None] = []
        for index, (gap, run) in enumerate(runs):
            slots += [None] if gap else self._run(text, run, anchored and not index, index == len(runs) - 1)
        return Pattern(anchored, tuple(slots))

    def _run(self, text: str, words: list[str], first: bool, last: bool) -> list[Slot]:
        """Names with no `...` between them. They alternate, which settles what each one is."""
        choices = [None if word == "*" else frozenset(word.split("|")) for word in words]
        names = sorted({name for choice in choices for name in choice or ()})
        for name in names:
            if name not in self.observations and name not in self.actions:
                mend = suggest(name, [*self.observations, *self.actions])
                if not name or "^" in name or GAP in name or name == "*":
                    mend = "Put spaces round ^ (which comes first), * and ..., and none round |."
                raise ModelError(
                    f"'{name}' in the pattern '{excerpt(text)}' is no observation or action", mend
                )
        kinds = (self.observations, self.actions)
        fits = [
            shift
            for shift in (0, 1)
            if not (first and shift)
            and not (last and (shift + len(words)) % 2 == 0)
            and all(c is None or any(n in kinds[(shift + i) % 2] for n in c) for i, c in enumerate(choices))
        ]
        if not fits:
            raise ModelError(
                f"no history can match the pattern '{excerpt(text)}'",
                "Observations and actions alternate, and a history ends in an observation: "
                "after an action write * or ....",
            )
        if len(fits) == 2 and (both := [n for n in names if n in self.observations and n in self.actions]):
            raise ModelError(
                f"'{both[0]}' is both an observation and an action, and '{excerpt(text)}' leaves open which",
                "Rename one of them, or put a name beside it that settles its position.",
            )
        return [
            Slot(*(choice if (kind - i) % 2 in fits else frozenset() for kind in (0, 1)))
            for i, choice in enumerate(choices)
        ]


class Matcher(Monitor):
    """Says which keys match a history. Its states are built as they are reached."""

    def __init__(self, patterns: Sequence[tuple[int, Pattern]]) -> None:
        self._patterns = patterns
        self._openers: dict[tuple[int, str | None], list[int]] = {}
        self._always: list[tuple[int, int]] = []
        for index, (_, (anchored, slots)) in enumerate(patterns):
            if anchored or slots[0] is None:
                self._always.append((index, 0))
                continue
            for kind, names in enumerate(slots[0]):
                for name in [None] if names is None else names:
                    self._openers.setdefault((kind, name), []).append(index)
        self.memoryless = not self._always and all(len(pattern.slots) == 1 for _, pattern in patterns)
        self._sets: list[frozenset[tuple[int, int]]] = []
        self._numbers: dict[frozenset[tuple[int, int]], int] = {}
        self._steps: dict[tuple[int, int, str], int] = {}
        self._origin = self._number(self._always)

    def _number(self, positions: Iterable[tuple[int, int]]) -> int:
        """The state in which pattern i has matched its first n slots, for each (i, n)."""
        reached, settled = set(positions), {}
        for index, done in sorted(reached):
            key, (_, slots) = self._patterns[index]
            if done < len(slots) and slots[done] is None:
                reached.add((index, done + 1))
                if done + 1 == len(slots):
                    settled[key] = (index, done)
        # A key that matches from now on needs no other record, which lets more histories merge.
        kept = {item for item in reached if self._patterns[item[0]][0] not in settled}
        state = frozenset(kept | {(i, n + more) for i, n in settled.values() for more in (0, 1)})
        if state not in self._numbers:
            self._numbers[state] = len(self._sets)
            self._sets.append(state)
        return self._numbers[state]

    def _read(self, state: int, kind: int, name: str) -> int:
        if (known := self._steps.get((state, kind, name))) is None:
            positions = [(i, 1) for opener in (name, None) for i in self._openers.get((kind, opener), ())]
            for index, done in self._sets[state]:
                for slot in self._patterns[index][1].slots[done : done + 1]:
                    if slot is None:
                        positions.append((index, done))
                    elif (names := slot[kind]) is None or name in names:
                        positions.append((index, done + 1))
            known = self._steps[state, kind, name] = self._number(positions)
        return known

    def start(self, observation: str) -> State:
        return observation if self.memoryless else self._read(self._origin, 0, observation)

    def advance(self, state: State, action: str, observation: str) -> State:
        return observation if self.memoryless else self._read(self._read(state, 1, action), 0, observation)

    def matches(self, state: State) -> list[int]:
        if self.memoryless:
            found = [*self._openers.get((0, state), ()), *self._openers.get((0, None), ())]
        else:
            found = [i for i, done in self._sets[state] if done == len(self._patterns[i][1].slots)]
        return sorted({self._patterns[index][0] for index in found})


class Table(Matcher, Generic[T]):
    """A function from histories to entries: layers of pattern → entry, of which the first that matches wins."""

    def __init__(self, layers: Sequence[dict[str, T]], interface: Interface, place: str) -> None:
        self.place = place
        self.fallback = layers[-1].get("*")
        if any("*" in layer for layer in layers[:-1]):
            raise ModelError("a table before the last has the key *", "Only the last table may have *.")
        self._keys = [
            (i, key, entry) for i, layer in enumerate(layers) for key, entry in layer.items() if key != "*"
        ]
        self._found: dict[State, T | None] = {}
        super().__init__([(index, interface.pattern(key)) for index, (_, key, _) in enumerate(self._keys)])

    def get(self, state: State) -> T | None:
        if state not in self._found:
            found = [self._keys[index] for index in self.matches(state)[:2]]
            if len(found) == 2 and found[0][0] == found[1][0]:
                raise HistoryError(
                    f"the keys '{found[0][1]}' and '{found[1][1]}' both match",
                    "Make them disjoint, or give a list of tables: the first with a matching key wins.",
                    self.place,
                )
            self._found[state] = found[0][2] if found else self.fallback
        return self._found[state]

    def entry(self, state: State) -> T:
        if (entry := self.get(state)) is None:
            raise HistoryError("no key matches", "Add a key for it, or the fallback *.", self.place)
        return entry
