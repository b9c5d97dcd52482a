"""`perdure releases`, on the example's agents."""

import secrets
import shutil
from pathlib import Path

import pytest
from command import perdure, together

pytestmark = pytest.mark.processes

APP = ("--app", "shop:app")
NEWER = Path("agents/billing/versions/1.1.0")


@pytest.fixture
def name(model, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "releases", tmp_path, dirs_exist_ok=True)
    name, module = f"shop-{secrets.token_hex(4)}", Path("shop.py")
    module.write_text(module.read_text().replace('App("shop"', f'App("{name}"'))
    return name


async def test_validate_needs_no_server_and_names_what_is_wrong(name, tmp_path):
    manifest = shutil.copytree("agents", "broken") / Path(*NEWER.parts[1:], "agent.yaml")
    Path(manifest).write_text(Path(manifest).read_text() + "colour: red\n")
    Path("bare.py").write_text("import perdure\napp = perdure.App()\n")
    alone = {"env": {"PERDURE_HOME": str(tmp_path / "home")}}

    valid, broken, lacking, nothing = await together(
        perdure("releases", "validate", "agents", *APP, "--json", **alone),
        perdure("releases", "validate", "broken", exits=1, **alone),
        perdure("releases", "validate", "agents", "--app", "bare:app", "--json", exits=1, **alone),
        perdure("releases", "validate", exits=2, **alone),
    )

    assert [each["version"] for each in valid.json["versions"]] == ["1.0.0", "1.1.0"] and valid.json["release"]
    assert "colour" in broken.out
    assert not lacking.json["valid"] and "names the tool 'invoice'" in lacking.json["error"]
    assert "give a folder" in nothing.err
    assert not (tmp_path / "home").exists()


@pytest.mark.guarantee(36)
async def test_a_version_is_compared_promoted_listed_and_rolled_back(name, client):
    manifest = NEWER / "agent.yaml"
    manifest.write_text(manifest.read_text().replace("description: ", 'description: "[red]\\e[2J" # '))

    first, diff = await together(
        perdure("releases", "promote", "billing", "1.0.0", "--expect", "none", *APP, "--by", "ann", "--json"),
        perdure("releases", "diff", "billing@1.0.0", "billing@1.1.0", *APP),
    )
    await perdure("releases", "promote", "billing", "1.1.0", "--expect", "1.0.0", "--move", first.json["move"], *APP)
    stale, listed = await together(
        perdure("releases", "promote", "billing", "1.0.0", "--expect", "none", *APP, exits=1),
        perdure("releases", "list", "billing", *APP),
    )
    back = await perdure("releases", "rollback", "billing", "--expect", "1.1.0", "--app", name)

    assert "changed instructions" in diff.out and "changed private_tools.late_fee.parameters" in diff.out
    assert diff.out.endswith("Compatible.\n") and "+[red]\ufffd[2J" in diff.out and "\x1b" not in diff.out
    assert "is at 1.1.0" in stale.err and not stale.out
    rows = [line.split() for line in listed.out.splitlines()]
    assert [row[3:6] for row in rows if "stable" in row] == [["1.1.0", "2", "promotion"], ["1.0.0", "1", "promotion"]]
    assert rows[-1][-1] == "ann"
    assert back.out == "The channel stable of billing is at 1.0.0 (move 3).\n"
    assert [each.version for each in await client.releases.channels(app=name)] == ["1.0.0"]
