import os

import pytest

from perdure import InvalidInput
from perdure.authoring.loading import skills
from perdure.authoring.loading.skills import load_skills
from perdure.domain.agents.skills import Skill

CLEAN = """\
---
name: refunds
description: "Café refunds. Use when: an order is late"
metadata:
  required-tools: refund list_orders
---
# Refunds

---

Be kind.
"""
REFUNDS = Skill(
    name="refunds",
    description="Café refunds. Use when: an order is late",
    instructions="# Refunds\n\n---\n\nBe kind.",
    requires=("refund", "list_orders"),
)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def refused(path):
    with pytest.raises(InvalidInput) as caught:
        load_skills(path)
    return str(caught.value)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        "\n" + CLEAN.replace("name:", "\n# Ours\nName:").replace("---\n#", "--- \n\n#"),
        CLEAN.replace('"', ""),
        CLEAN.replace('"', "").replace(". Use", ".\n  Use"),
        CLEAN.replace('"Caf', ">\n  Caf").replace('late"', "late"),
        CLEAN.replace("refund list_orders", "refund, list_orders").replace("required-tools", "Required_Tools"),
        CLEAN.replace("refund list_orders", "[refund, list_orders]\n  requires: {bins: [jq]}"),
        CLEAN.replace("name: refunds", "license: MIT\nallowed-tools: Bash(git:*) Read\nargument-hint: [order] [why]"),
    ],
)
def test_a_skill_as_people_write_it_reads_like_a_clean_one(tmp_path, content):
    assert load_skills(write(tmp_path / "refunds", {"SKILL.md": content})) == [REFUNDS]


def test_a_path_is_a_file_a_skills_folder_or_a_folder_of_skills(tmp_path):
    other = "---\ndescription: Ship it\n---\n"
    write(tmp_path, {"all/refunds/SKILL.md": CLEAN, "all/team/ship/skill.md": other, "all/README.md": "Ours"})
    assert load_skills(tmp_path / "all/refunds/SKILL.md") == load_skills(str(tmp_path / "all/refunds")) == [REFUNDS]
    assert load_skills(tmp_path / "all") == [REFUNDS, Skill(name="ship", description="Ship it")]


def test_text_is_loaded_binaries_are_named_and_hidden_files_stay_out(tmp_path):
    kept = {"SKILL.md": CLEAN, "references/a.md": "\ufeffOne\r\nTwo", "logo.png": b"\x89PNG\xff", "db": b"a\0b"}
    litter = dict.fromkeys([".env", ".git/config", "scripts/__pycache__/a.pyc", "SKILL.md~", "Thumbs.db"], "x")
    write(tmp_path / "refunds", kept | litter)
    (tmp_path / "refunds/b.md").symlink_to("references/a.md")
    [skill] = load_skills(tmp_path / "refunds")
    assert skill.files == {"b.md": "One\nTwo", "references/a.md": "One\nTwo"}
    assert skill.binaries == ("db", "logo.png")
    assert str(tmp_path) not in skill.model_dump_json()


@pytest.mark.parametrize(
    ("link", "target", "said"),
    [
        ("notes.md", "../private/notes.md", "is a link that leaves"),
        ("more", "../private", "is a link that leaves"),
        ("loop", ".", "circular"),
        ("gone.md", "nothing.md", "broken"),
    ],
)
def test_a_link_must_lead_to_something_inside_the_folder(tmp_path, link, target, said):
    write(tmp_path, {"refunds/SKILL.md": CLEAN, "private/notes.md": "Mine"})
    (tmp_path / "refunds" / link).symlink_to(target)
    assert said in (message := refused(tmp_path / "refunds")) and link in message


def test_a_pipe_is_refused_and_not_waited_on(tmp_path):
    os.mkfifo(write(tmp_path / "refunds", {"SKILL.md": CLEAN}) / "pipe")
    assert "not a regular file" in refused(tmp_path / "refunds")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"SKILL.md": "# Refunds"}, "must begin with `name` and `description`"),
        ({"SKILL.md": "---\nname: refunds\n---\n"}, "description: is missing"),
        ({"SKILL.md": "---\n---\n"}, "description: is missing"),
        ({"SKILL.md": "---\ndescription: ' '\n---\n"}, "description: is empty"),
        ({"SKILL.md": CLEAN.replace("metadata", "name: again\nmetadata")}, "'name' is given twice"),
        ({"SKILL.md": CLEAN.replace("  required", "required")}, "belongs under `metadata`"),
        ({"SKILL.md": CLEAN.replace("tools: refund", "tools:refund")}, "belongs under `metadata`"),
        ({"SKILL.md": CLEAN.replace("  required", "\trequired")}, "line 5"),
        ({"SKILL.md": CLEAN.encode("cp1252")}, "SKILL.md is not UTF-8 text"),
        ({"SKILL.md": CLEAN, "a.md": "Café".encode("utf-16")}, "a.md is not UTF-8 text"),
        ({"README.md": CLEAN}, "there is no SKILL.md"),
        ({}, "cannot read the folder"),
    ],
)
def test_a_bad_skill_names_its_place_and_the_cause(tmp_path, files, said):
    assert said in (message := refused(write(tmp_path / "refunds", files)))
    assert str(tmp_path / "refunds") in message


def test_the_faults_of_all_skills_come_at_once(tmp_path):
    message = refused(write(tmp_path / "all", {"a/SKILL.md": CLEAN, "b/SKILL.md": CLEAN, "c/SKILL.md": ""}))
    assert "are both named 'refunds'" in message and "c/SKILL.md is not valid" in message


@pytest.mark.parametrize(("limit", "said"), [("MAX_FILES", "over 3 files"), ("MAX_TEXT", "MiB of text")])
def test_a_skill_is_bounded(tmp_path, monkeypatch, limit, said):
    monkeypatch.setattr(skills, limit, 3)
    assert said in refused(write(tmp_path / "refunds", {"SKILL.md": CLEAN, "a": "12", "b": "34", "c": ""}))
