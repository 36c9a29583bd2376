import inspect

import pytest

from saltext.saltscope.wrapping import AbortCall, around, install


def fails_before(call):
    raise RuntimeError("ours")
    yield


def fails_after(call):
    try:
        yield
    finally:
        raise RuntimeError("ours")


def has_no_interest(call):
    return
    yield


def swallows(call):
    try:
        yield
    except BaseException:
        return


def watches(call):
    yield


HOOKS = [fails_before, fails_after, has_no_interest, swallows, watches]


@pytest.mark.parametrize("hook", HOOKS)
def test_the_function_runs_once_and_its_result_is_returned(hook, caplog):
    calls = []
    assert around(lambda *args, **kwargs: calls.append((args, kwargs)) or "Salt's", hook)(1, two=2) == "Salt's"
    assert calls == [((1,), {"two": 2})]
    assert ("the run continues" in caplog.text) == (hook in (fails_before, fails_after))


@pytest.mark.parametrize("error", [ValueError("Salt's"), SystemExit(3)])
@pytest.mark.parametrize("hook", HOOKS)
def test_the_functions_own_exception_reaches_its_caller(hook, error):
    def function():
        raise error

    with pytest.raises(type(error)) as raised:
        around(function, hook)()
    assert raised.value is error


def test_a_refusal_stops_the_function_and_is_answered_further_up():
    def refuses(call):
        raise AbortCall("no")
        yield

    def answers(call):
        try:
            yield
        except AbortCall as abort:
            call.abort_result = list(abort.args)

    assert around(around(pytest.fail, refuses), answers)() == ["no"]


def test_a_method_is_wrapped_once_and_keeps_its_signature():
    class State:
        @classmethod
        def target(cls, name, low=None):
            return cls, name

    seen = []

    def hook(call):
        seen.append((call.argument(1, "name"), call.argument(2, "low"), (yield)))

    install(State, "target", hook)
    install(State, "target", hook)
    assert State().target("a", low="b") == (State, "a")
    assert seen == [("a", "b", (State, "a"))]
    assert list(inspect.signature(State.target).parameters) == ["name", "low"]


def test_a_method_that_salt_no_longer_has_is_only_logged(caplog):
    install(type("State", (), {}), "gone", watches)
    assert "wrapping State.gone" in caplog.text


def test_a_hook_can_leave_the_function_out():
    def leaves_out(call):
        call.skip = True
        yield

    calls = []
    assert around(lambda: calls.append("ran") or "Salt's", leaves_out)() is None
    assert calls == []
