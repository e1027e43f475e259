"""A mangled file is read or refused. No other exception gets out, and what is read is a process."""

import random
import re

import pytest
from imported import DRN, FILES, HIDDEN_DRN, POMDP, best, opened

from ordcheck import ModelError

WORDS = [
    *("", " ", "\n", ":", "*", "[", "]", "{", "}", '"', ",", "$0", "//", "#", "@", "@model", "|", "^", "..."),
    *("0", "1", "2", "-1", "007", "1/0", "0.5", "1e999999", "9" * 5000, "nan", "²", "٣", "\0", "é", "\ufeff"),
    *("state", "action", "init", "start", "include", "uniform", "identity", "reset", "T", "O", "R", "states"),
]


def mangled(text, rng):
    pieces = re.findall(r"\w+|\s+|.", text) if rng.random() < 0.7 else text.splitlines(keepends=True)
    for _ in range(rng.randint(1, 2)):
        at, other = rng.randrange(len(pieces)), rng.choice(pieces)
        pieces[at] = rng.choice(["", other, pieces[at] + other, *rng.sample(WORDS, 2)])
    return "".join(pieces[: rng.randrange(len(pieces))] if rng.random() < 0.05 else pieces)


@pytest.mark.parametrize(
    ("name", "text", "score"),
    [
        ("m.drn", DRN, "E(cost + init)"),
        ("m.drn", HIDDEN_DRN, "E(prize + won)"),
        ("m.pomdp", POMDP, "E(reward)"),
        ("m.pomdp", (FILES / "tiger.pomdp").read_text(), "E(reward)"),
    ],
    ids=["mdp", "hidden", "forms", "tiger"],
)
def test_mangled_files(tmp_path, name, text, score, rounds=300):
    rng, refused = random.Random(0), 0
    for _ in range(rounds):
        try:
            model = opened(tmp_path, name, mangled(text, rng), maximize=score)
        except ModelError as error:
            assert error.file and error.mend and len(str(error)) < 600
            refused += 1
            continue
        graph = model.attainable.graph()
        for row in [graph.start, *(row for moves in graph.moves for row in moves.values())]:
            assert sum(p for _, p, _ in row) == 1
            assert all(p > 0 and o in model.observations for o, p, _ in row)
        assert all(best(model)[1].values())
    assert 0 < refused < rounds
