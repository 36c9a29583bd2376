from saltext.saltscope.plan import MAX_MINION_BYTES, describe, step_key


def chunk(id, state="test", fun="nop", sls="orch", **more):
    return {"__id__": id, "name": id, "state": state, "fun": fun, "__sls__": sls, **more}


def id_of(key):
    return key.split("_|-")[1]


def plan(*chunks):
    return [(id_of(step["step"]), list(map(id_of, step["requires"]))) for step in describe(chunks, None)]


def test_a_requisite_is_pulled_ahead_of_its_step():
    assert plan(chunk("a", require=["c"]), chunk("b"), chunk("c")) == [("c", []), ("a", ["c"]), ("b", [])]


def test_requisites_name_steps_by_id_name_sls_and_wildcard():
    requisites = [{"cmd.run": "true"}, {"sls": "db"}, {"id": "web*"}, {"salt": "other"}, "web1", "[odd]"]
    steps = plan(
        chunk("by name", state="cmd", name="true"),
        chunk("by sls", sls="db"),
        chunk("by include", sls="db.schema", __sls_included_from__=["db"]),
        chunk("web1"),
        chunk("other"),
        chunk("[odd]"),
        chunk("web check", require=requisites),
    )
    assert steps[-1] == ("web check", ["by name", "by sls", "by include", "web1", "[odd]"])


def test_a_prereq_comes_before_the_step_that_it_names():
    assert plan(chunk("restart"), chunk("drain", prereq=["restart"])) == [("drain", []), ("restart", ["drain"])]


def test_a_cycle_and_a_missing_requisite_lose_no_step():
    assert plan(chunk("a", require=["b", "gone"]), chunk("b", require=["a"])) == [("b", ["a"]), ("a", ["b"])]


def test_a_chain_may_be_longer_than_the_stack():
    steps = plan(*(chunk(f"s{n}", require=[f"s{n + 1}"]) for n in range(1100)))
    assert [id for id, _ in steps] == [f"s{n}" for n in reversed(range(1100))]


def test_only_onfail_and_onchanges_make_a_step_conditional():
    chunks = [chunk("a"), chunk("b", watch=["a"]), chunk("c", onfail_all=["a"]), chunk("d", onchanges=["a"])]
    assert [step["conditional"] for step in describe(chunks, None)] == [False, False, True, True]


def test_a_step_has_its_target_and_none_of_its_arguments():
    step = chunk("a", "salt", "state", tgt="role:db", tgt_type="grain", pillar={"password": "x"})
    assert describe([step], lambda *target: ["/".join(target)]) == [
        {
            "step": "salt_|-a_|-a_|-state",
            "requires": [],
            "conditional": False,
            "tgt": "role:db",
            "minions": ["role:db/grain"],
        }
    ]


def test_a_plan_too_large_for_an_event_keeps_its_steps_and_whole_lists_of_minions():
    minions = [f"minion-{n:07}" for n in range(MAX_MINION_BYTES // 40)]
    steps = describe([chunk(f"s{n}", "salt", "state", tgt="*") for n in range(5)], lambda *_: minions)
    assert [step.get("minions", []) for step in steps] == [minions, minions, [], [], []]


def test_mod_watch_keeps_its_steps_key_and_a_listener_has_its_own():
    assert step_key(chunk("a", fun="mod_watch", sfun="nop", __reqs__={})) == "test_|-a_|-a_|-nop"
    assert step_key(chunk("a", fun="mod_watch", sfun="nop")) == "test_|-a_|-a_|-mod_watch"


def test_a_nested_orchestration_has_only_the_minions_in_its_pillar():
    pillar = {"orchestrate": {"node_name": "n3", "token": "hunter2"}, "version": 2, "peers": ["n1"]}
    [step] = describe([chunk("a", "salt", "runner", pillar=pillar)], lambda *_: ["n1", "n3"])
    assert step["pillar_minions"] == {"orchestrate.node_name": "n3"}
