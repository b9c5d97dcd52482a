import pytest
from pydantic import ValidationError

from perdure import NotFound
from perdure.domain.agents.skills import Skill, read

BODY = """Read this first.

# Refunds

Within 30 days.

## The `refund` tool ##

```sh
# not a heading
~~~
## nor this
```

### Limits

At most 500.

## C#

Sharp.

## C++

Plus.

Appeals
-------

Ask a manager.

### Limits

One appeal."""

FILES = {"references/Forms.md": "# Short\nA.\n# Long\nB.", "rates.csv": "eu,20\n"}
SKILL = Skill(name="refunds", description="Refund rules", instructions=BODY, files=FILES, binaries=["logo.png"])


def test_a_body_that_fits_comes_whole_and_names_the_files():
    text = read(SKILL, room=len(BODY))
    assert text.startswith(BODY)
    assert all(name in text for name in [*FILES, "logo.png"])


def test_a_long_body_gives_its_opening_and_an_outline_within_the_room():
    long = SKILL.model_copy(update={"instructions": BODY.replace("Sharp.", "A line of filler.\n" * 1000)})
    text = read(long, room=2000)
    opening, outline = text.split("`section`:\n")
    assert len(text) <= 2000
    assert opening.startswith("Read this first.") and "One appeal" not in text
    headings = ["# Refunds", "## The `refund` tool", "### Limits", "## C#", "## C++", "## Appeals", "### Limits"]
    assert outline.split("\n\n")[0].splitlines() == headings
    assert all(name in outline for name in FILES)


def test_an_outline_that_is_too_long_keeps_the_major_headings():
    body = "".join(f"## Part {n}\n" + "".join(f"### Step {n}.{m}\nDo it.\n" for m in range(50)) for n in range(20))
    text = read(Skill(name="a", description="b", instructions=body), room=2000)
    assert len(text) <= 2000
    assert text.endswith("## Part 18\n## Part 19")


def test_a_long_body_without_headings_can_still_be_read_to_its_end():
    skill = Skill(name="a", description="b", instructions="word " * 1000 + "end")
    assert "SKILL.md" in read(skill, room=500) and len(read(skill, room=500)) <= 500
    assert read(skill, file="SKILL.md", room=500) == skill.instructions


@pytest.mark.parametrize("section", ["The `refund` tool", "the refund tool", " ## THE REFUND TOOL "])
def test_a_section_runs_to_the_next_heading_of_its_level_and_not_to_a_comment_in_code(section):
    text = read(SKILL, section, room=10)
    assert text.startswith("## The `refund` tool") and text.endswith("At most 500.")


@pytest.mark.parametrize(
    ("section", "file", "text"),
    [
        ("c#", "", "## C#\n\nSharp."),
        ("c++", "", "## C++\n\nPlus."),
        ("limits", "", "### Limits\n\nAt most 500.\n\n### Limits\n\nOne appeal."),
        ("appeals", "", BODY[BODY.index("Appeals") :]),
        ("", "rates.csv", "eu,20\n"),
        ("long", ".\\references\\forms.md", "# Long\nB."),
    ],
)
def test_a_section_or_a_file_is_read_alone(section, file, text):
    assert read(SKILL, section, file, room=1000) == text


@pytest.mark.parametrize(
    ("section", "file", "said"),
    [
        ("not a heading", "", "choose from Refunds, The `refund` tool, Limits, C#"),
        ("", "../secrets.txt", "has no file '../secrets.txt': choose from SKILL.md, rates.csv, references/Forms.md"),
        ("", "logo.png", "holds no text in 'logo.png'"),
        ("Rates", "rates.csv", "leave `section` out"),
    ],
)
def test_what_is_not_there_names_the_choices(section, file, said):
    with pytest.raises(NotFound) as caught:
        read(SKILL, section, file, room=1000)
    assert said in str(caught.value)


@pytest.mark.parametrize("path", ["/etc/rates", "../rates", "a\\b", ""])
def test_a_skill_holds_no_path_of_the_machine(path):
    with pytest.raises(ValidationError, match="not a relative path"):
        Skill(name="a", description="b", files={path: ""})
