import posixpath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geozarr_explore.model import paths
from geozarr_explore.model.text import printable, redact

names = st.sampled_from(["a", "b", "lat", "..", ".", "", "é x"])


@given(st.lists(st.sampled_from("abc"), max_size=4), st.lists(names, min_size=1, max_size=6))
def test_paths_resolve_as_posix_paths_that_stay_inside(base, parts):
    text = "/".join(parts)
    start = "/jail/" + ("" if text.startswith("/") else "/".join(base))
    steps = [posixpath.normpath("/".join([start, *parts[: n + 1]])) for n in range(len(parts))]
    escapes = any(not f"{step}/".startswith("/jail/") for step in steps)
    expected = None if escapes else steps[-1].removeprefix("/jail") or "/"
    assert paths.resolve("/" + "/".join(base), text) == expected


@given(st.lists(st.text(max_size=5) | st.sampled_from(["~", "/", "~1", "~01"]), max_size=4))
def test_a_pointer_leads_back_to_its_value(keys):
    document = "found"
    for key in reversed(keys):
        document = {key: document}
    assert paths.follow_pointer(document, paths.pointer(*keys)) == "found"


@pytest.mark.parametrize(
    ("pointer", "value"), [("/foo/0", "bar"), ("/", 0), ("/a~1b", 1), ("/m~0n", 8), ("/ ", 7)]
)
def test_the_examples_of_rfc_6901(pointer, value):
    assert (
        paths.follow_pointer({"foo": ["bar", "baz"], "": 0, "a/b": 1, " ": 7, "m~n": 8}, pointer)
        == value
    )


@pytest.mark.parametrize("pointer", ["foo", "/foo/01", "/foo/-", "/foo/2", "/foo/0/x", "/~2"])
def test_a_pointer_to_nothing_raises(pointer):
    with pytest.raises(KeyError):
        paths.follow_pointer({"foo": ["bar", "baz"], "~2": 1}, pointer)


def test_signed_urls_lose_their_secrets_and_others_keep_their_query():
    assert redact("at https://me:pw@h/a?X-Amz-Signature=1 now") == "at https://h/a now"
    assert redact("https://h/a?page=2") == "https://h/a?page=2"


def test_control_characters_are_spelt_out():
    assert printable("a\x1b[2J\n\u202eé") == "a\\x1b[2J\\n\\u202eé"
