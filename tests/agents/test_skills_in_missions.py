import re
import runpy
from pathlib import Path

import pytest
from harness import plan, task
from scenes import Bank, asked, echo, ended, refund, running, serving

from perdure import Agent, App, InvalidInput, Skill
from perdure.testing import Call

EXAMPLE = Path(__file__).parents[2] / "examples/skills/with_skills.py"


def reading(name="refunds", **arguments):
    return Call("read_skill", name=name, **arguments)


def on_disk(folder, body, front=""):
    folder.mkdir(exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\nname: refunds\ndescription: Refund rules\n{front}\n---\n{body}")
    return folder


async def test_an_agent_is_told_of_a_skill_and_reads_the_rest_on_demand(model, client):
    calls = [reading(), reading(section="disputes"), reading(file="references/rates.csv")]
    model.on("task", [*calls, reading(section="Returns"), reading(file="../../with_skills.py"), reading("tax")], "Half")
    async with running(client, runpy.run_path(str(EXAMPLE))["app"]) as handle:
        await ended(handle)

    first, second = model.received("task")
    assert "The shop's refund rules" in first.text and "Never promise" not in first.text
    body, section, file, no_section, no_file, no_skill = second.results
    assert "Look up how late" in body and "- references/rates.csv" in body
    assert section.startswith("## Disputes") and "Look up how late" not in section
    assert "7,50" in file
    assert "choose from Refunds, Disputes" in no_section
    assert "choose from SKILL.md, references/rates.csv" in no_file
    assert "Your skills: refunds" in no_skill


async def test_a_long_skill_comes_in_outline_and_its_sections_in_pages(model, client):
    rules = "".join(f"Rule {number} applies.\n" for number in range(20_000))
    skill = Skill(name="refunds", description="Refund rules", instructions=f"# Rules\n{rules}# Appeals\nAsk Ann.")

    def next_page(request):
        return reading(section="rules", offset=int(re.search(r"offset=(\d+)", request.results[-1])[1]))

    model.on("task", [reading(), reading(section="rules")], next_page, "Done")
    async with running(client, App(skills=[skill])) as handle:
        await ended(handle)

    outline, *pages = model.received("task")[-1].results
    assert outline.endswith("# Rules\n# Appeals") and len(outline) < len(rules) // 4
    numbers = [int(number) for number in re.findall(r"Rule (\d+) applies", "".join(pages))]
    assert len(numbers) > 100 and numbers == list(range(len(numbers)))


async def test_a_mission_reads_the_skill_it_began_with_and_the_skill_grants_nothing(model, client, tmp_path):
    bank = Bank()

    def deploy(body):
        folder = on_disk(tmp_path / "refunds", body, "allowed-tools: refund")
        return App("skilled", tools=[bank.tool(approval=True)], skills=[folder])

    model.on("task", refund("A-1"), reading(), echo)
    async with running(client, deploy("Refund in full.")) as old:
        approval = await asked(old)
    assert (approval.kind, bank.orders) == ("approval", [])

    async with serving(deploy("Refund half.")):
        await old.answer(approval.id, "approve")
        assert (await ended(old)).answer == "receipt-1 | Refund in full."
        model.on("task", reading(), echo)
        assert (await ended(await client.start("And now?", app="skilled"))).answer == "Refund half."


async def test_a_skill_is_offered_only_to_agents_that_may_have_it_and_have_its_tools(model, client):
    shared = Skill(name="refunds", description="Refund rules", requires=["refund"])
    own = Skill(name="tone", description="House style")
    app = App(tools=[Bank().tool()], skills=[shared], agents=[Agent("writer", tools=[], skills=[own]), Agent("clerk")])
    model.on("task", "Done").on("aggregate", "Done")
    async with running(client, app, plan=plan(task("a", agent="writer"), task("b", agent="clerk"))) as handle:
        await ended(handle)

    texts = [model.received("task", id)[0].text for id in "ab"]
    assert [("House style" in text, "Refund rules" in text) for text in texts] == [(True, False), (False, True)]


@pytest.mark.parametrize("holder", ["App", "Agent"])
async def test_a_worker_that_lacks_a_required_tool_does_not_start(model, tmp_path, holder):
    skills = [on_disk(tmp_path / "refunds", "Pay.", "metadata:\n  required-tools: refund")]
    agent = Agent("writer", tools=[], skills=skills)
    with pytest.raises(InvalidInput, match="the skill 'refunds' requires the tool 'refund'"):
        async with serving(App(skills=skills) if holder == "App" else App(tools=[Bank().tool()], agents=[agent])):
            pass
