import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure import Plan, Task
from perdure.domain.missions.plan import MAX_TASKS, InvalidPlan, check_size, outline, parse_plan, plan_faults

ids = st.sampled_from("abcdef")
graphs = st.lists(st.tuples(ids, st.lists(ids, max_size=2)), max_size=6)


def plan_of(graph):
    return Plan(tasks=[Task(id=id, instruction="work", depends_on=after) for id, after in graph])


def can_run(graph, completed=frozenset(), retired=frozenset()):
    """The oracle: carry the plan out by brute force, and see whether everything gets done."""
    names = [id for id, _ in graph]
    if len(set(names)) < len(names) or not (names or completed) or retired & set(names):
        return False
    done = set(completed)
    for _ in graph:
        done |= {id for id, after in graph if set(after) <= done}
    return set(names) <= done


@st.composite
def dags(draw, min_size=1):
    names = [f"t{number}" for number in range(draw(st.integers(min_size, 12)))]
    graph = [(id, draw(st.lists(st.sampled_from(names[:n]), max_size=3)) if n else []) for n, id in enumerate(names)]
    return draw(st.permutations(graph))


@pytest.mark.guarantee(4)
@settings(max_examples=400)
@given(graphs, st.frozensets(ids, max_size=4), st.frozensets(ids, max_size=1))
def test_a_plan_has_faults_exactly_when_it_cannot_be_carried_out(graph, completed, retired):
    retired -= completed
    assert (not plan_faults(plan_of(graph), completed=completed, retired=retired)) == can_run(graph, completed, retired)


@given(dags())
def test_every_acyclic_plan_is_valid_in_any_order(graph):
    assert plan_faults(plan_of(graph)) == []


@pytest.mark.guarantee(4)
@given(dags(min_size=2), st.data())
def test_the_cycle_that_is_named_is_really_in_the_plan(graph, data):
    after = dict(graph)
    ring = data.draw(st.lists(st.sampled_from(list(after)), min_size=1, unique=True))
    for id, other in zip(ring, [*ring[1:], ring[0]], strict=True):
        after[id].append(other)
    [fault] = plan_faults(plan_of(graph))
    named = fault.partition("(")[2].partition(")")[0].split(" -> ")
    assert named[0] == named[-1]
    assert all(named[n + 1] in after[id] for n, id in enumerate(named[:-1]))


def test_each_fault_is_named_with_its_task():
    tasks = [Task(id="a", instruction="x")] * 2 + [Task(id="b", instruction="x", depends_on=["z"], agent="ghost")]
    repeated, agent, dependency = plan_faults(Plan(tasks=tasks), agents=["billing"])
    assert "'a' is used by 2" in repeated
    assert "'b'" in agent and "'ghost'" in agent and "billing" in agent
    assert "'b'" in dependency and "'z'" in dependency


def test_the_longest_chain_is_valid_and_one_task_more_is_not():
    chain = [{"id": f"t{n}", "instruction": "x", "depends_on": [f"t{n - 1}"] * bool(n)} for n in range(MAX_TASKS + 1)]
    longest = parse_plan(chain[:-1])
    assert plan_faults(longest) == []
    check_size([outline(task, "0" * 64) for task in longest.tasks])
    with pytest.raises(InvalidPlan, match=str(MAX_TASKS)):
        parse_plan(chain)


def test_an_outline_too_big_for_one_payload_is_refused():
    nodes = [outline(Task(id=f"{n:0128}", instruction="x", depends_on=["d" * 128] * 2), "0" * 400) for n in range(1500)]
    with pytest.raises(InvalidPlan, match="fewer Tasks"):
        check_size(nodes)


keys = st.sampled_from(["tasks", "goal", "Depends-On", *Task.model_fields]) | st.text(max_size=3)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)
near_plans = st.dictionaries(keys, anything, max_size=2).map(lambda odd: [{"id": "a", "instruction": "x", **odd}])


@settings(max_examples=150)
@given(anything | near_plans)
def test_any_json_is_a_storable_plan_or_gets_faults(data):
    try:
        plan = parse_plan(data)
    except InvalidPlan as error:
        assert error.faults and str(error).encode()
    else:
        assert parse_plan(plan.model_dump(mode="json", exclude_defaults=True)) == plan
        assert "\\u0000" not in plan.model_dump_json()


def test_a_plan_is_read_as_it_was_meant():
    [task] = parse_plan(
        [{"ID": 2, "Instruction": " go ", "dependsOn": "0, 1", "acceptance": "short", "agent": None}]
    ).tasks
    assert task == Task(id="2", instruction="go", depends_on=("0", "1"), acceptance=("short",))


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ({"id": "a"}, "instruction"),
        ({"id": "a", "instruction": " \n"}, "instruction"),
        ({"id": "../a", "instruction": "x"}, "not a valid id"),
        ({"id": "a", "instruction": "x", "needs": ["b"]}, "depends_on"),
        ({"id": "a", "instruction": "x", "depends_on": [], "depends-on": ["b"]}, "twice"),
    ],
)
def test_a_malformed_task_is_refused_with_the_reason(task, said):
    with pytest.raises(InvalidPlan, match=said):
        parse_plan({"tasks": [task]})
