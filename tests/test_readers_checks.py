"""The commands and every check, on imported models."""

import json
from fractions import Fraction

import pytest
from imported import FILES, HIDDEN_DRN, opened

import ordcheck
from ordcheck.cli import run


def asking_everything(environment, reward, policies):
    return {
        "environment": environment,
        "horizon": 3,
        "policies": policies,
        "features": {"f": {"last": 1}},
        "feedback": {"reward": reward, "link": "linear", "slope": "1/1000"},
    }


def certified(model):
    """The verdicts, once the certificate has given the same."""
    report = ordcheck.verify(model)
    found, checked = (
        {name: result["verdict"] for name, result in made.to_json()["checks"].items()}
        for made in (report, ordcheck.check(model, report.certificate))
    )
    assert found.items() <= checked.items()
    assert set(found.values()) <= {"holds", "fails"}
    return found


def test_a_drn_file():
    policies = {first: {"0": first, "1": "road", "*": "rest"} for first in ("road", "ferry")}
    found = certified(ordcheck.load(asking_everything(FILES / "courier.drn", "fare", policies)))
    assert (found["policy.ferry.optimal"], found["policy.road.optimal"]) == ("holds", "fails")
    assert (found["feature.f.markov"], found["duel.acyclic"]) == ("holds", "holds")


def test_a_pomdp_file():
    policies = {"wait": {"*": "listen"}, "rush": {"*": "open-left"}}
    found = certified(ordcheck.load(asking_everything(FILES / "tiger.pomdp", "reward", policies)))
    assert (found["reward"], found["duel.condorcet_winner"]) == ("holds", "holds")
    assert (found["feature.f.markov"], found["feature.f.common_action"]) == ("fails", "fails")


def test_a_hidden_label_as_a_guard(tmp_path):
    model = opened(tmp_path, "m.drn", HIDDEN_DRN, 3, maximize="E(prize) if P(won) == 1 else -10")
    assert ordcheck.solve(model).value == 7


def test_a_gymnasium_environment():
    lake = pytest.importorskip("gymnasium").make("FrozenLake-v1")
    model = ordcheck.from_gymnasium(lake, 6, features={"f": {"last": 1}})
    found = certified(model)
    # The goal pays on arrival, which no reward on a state and an action can do at the last step.
    assert (found["feature.f.markov"], found["feature.f.markov_reward"]) == ("holds", "fails")
    assert ordcheck.solve(model).value == Fraction(1, 243)


def test_a_file_stands_for_the_model(capsys):
    path = str(FILES / "courier.drn")
    assert run(["solve", path, "--horizon", "2", "--maximize", "P(arrived)", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["value"], answer["optimal_actions"]) == ("13/15", {"0": ["ferry"]})


def test_a_certificate_is_rejected_once_the_file_has_another_value(tmp_path):
    path, certificate = tmp_path / "m.pomdp", str(tmp_path / "m.cert")
    path.write_text((FILES / "tiger.pomdp").read_text())
    assert run(["verify", str(path), "--horizon", "2", "--certificate", certificate]) == 0
    assert run(["check", str(path), certificate, "--horizon", "2"]) == 0
    path.write_text(path.read_text().replace(" -1\n", " -2\n"))
    assert run(["check", str(path), certificate, "--horizon", "2"]) == 1
