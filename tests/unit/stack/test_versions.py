"""Versions as settings give them, on random input."""

from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version

from gpulab.errors import GpulabError
from gpulab.lab.precedence import merge
from gpulab.stack.versions import key, matches, series

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)
NUMBERS = st.lists(st.sampled_from([0, 1, 2, 9, 10, 12, 100]), min_size=3, max_size=3)
PARTS = st.sampled_from(["2", "10", "07", "2", "10", "07", "", "٣", "1\n", "1+cu126"])


def dotted(numbers):
    return ".".join(map(str, numbers))


@quick
@given(NUMBERS, NUMBERS)
def test_versions_are_ordered_and_matched_by_number_and_not_by_text(one, other):
    assert (key(dotted(one)) < key(dotted(other))) == (Version(dotted(one)) < Version(dotted(other)))
    assert matches(series(dotted(one)), dotted(other)) == (one[:2] == other[:2])
    assert not matches(series(dotted(one)), dotted([one[0], f"{one[1]}1", 0]))


@quick
@given(st.lists(PARTS, min_size=1, max_size=5).map(dotted) | st.just(3.10))
def test_a_version_in_the_settings_is_refused_or_can_be_compared(value):
    try:
        accepted = merge([("--data", {"torch": value})]).settings.torch
    except GpulabError as error:
        assert error.code == "bad-setting"
    else:
        assert accepted == value
        assert key(accepted) == Version(accepted).release
