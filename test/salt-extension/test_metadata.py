import pytest

from saltext.saltscope.metadata import MAX_BYTES, BadMetadata, extend


def test_the_nearer_value_wins_at_any_depth():
    inherited = {"foo": "bar", "ci": {"job": 1, "stage": "build"}}
    own, merged = extend(inherited, {"baz": "qux", "ci": {"stage": "ship"}}, "the step")
    assert own == {"baz": "qux", "ci": {"stage": "ship"}}
    assert merged == {"foo": "bar", "baz": "qux", "ci": {"job": 1, "stage": "ship"}}
    assert inherited == {"foo": "bar", "ci": {"job": 1, "stage": "build"}}


def test_none_adds_nothing():
    assert extend({"foo": "bar"}, None, "the step") == ({}, {"foo": "bar"})


@pytest.mark.parametrize("given", ["foo=bar", "", ["foo"], [], 0, False])
def test_what_is_not_a_map_is_refused(given):
    with pytest.raises(BadMetadata, match=f"of the run must be a map.*not {type(given).__name__}"):
        extend({}, given, "the run")


def cycle():
    value = {}
    value["self"] = value
    return value


@pytest.mark.parametrize("value", [b"\xff", float("nan"), {1}, "\ud800", cycle()], ids=type)
def test_what_json_cannot_hold_is_refused(value):
    with pytest.raises(BadMetadata, match="must be JSON-serializable"):
        extend({}, {"key": value}, "the run")


def test_the_limit_is_in_bytes_and_exact():
    fits = {"k": "é" * ((MAX_BYTES - len('{"k":""}')) // 2)}
    assert extend({}, fits, "the run")[1] == fits
    with pytest.raises(BadMetadata, match=f"is {MAX_BYTES + 1} bytes as JSON, over the limit of {MAX_BYTES}"):
        extend({}, {"k": fits["k"] + "x"}, "the run")


def test_the_limit_counts_what_is_inherited():
    with pytest.raises(BadMetadata, match="including inherited keys"):
        extend({"a": "x" * 3000}, {"b": "x" * 3000}, "the step")
