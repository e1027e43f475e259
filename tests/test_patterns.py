"""Many patterns in one matcher, where they share their beginnings."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from oracle import matches

from ordcheck import ModelError
from ordcheck.model.patterns import Interface, Matcher

INTERFACE = Interface({"p", "q"}, {"a", "b"})
patterns = st.builds(
    lambda anchored, words: " ".join(["^"] * anchored + words),
    st.booleans(),
    st.lists(st.sampled_from(["p", "q", "a", "p|q", "*", "*", "...", "..."]), min_size=1, max_size=4),
)
histories = st.builds(
    lambda first, steps: (first, *(name for step in steps for name in step)),
    st.sampled_from("pq"),
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("pq")), max_size=3),
)


@given(
    st.lists(st.tuples(st.integers(0, 5), patterns), min_size=4, max_size=12), st.lists(histories, min_size=8)
)
def test_each_key_matches_as_it_would_alone(keyed, drawn):
    read = {}
    for key, text in keyed:
        with suppress(ModelError):
            read[key, text] = key, INTERFACE.pattern(text)
    matcher = Matcher(list(read.values()))
    for history in drawn:
        expected = sorted({key for key, text in read if matches(text, history)})
        assert matcher.matches(matcher.run(history)) == expected


def test_histories_merge_once_a_key_matches_for_good():
    matcher = Matcher([(0, INTERFACE.pattern(text)) for text in ("q a q ...", "b p ...", "^ p a p")])
    assert len({matcher.run(tuple(history)) for history in ("qaq", "pbp", "pbpaq", "qaqbp")}) == 1
