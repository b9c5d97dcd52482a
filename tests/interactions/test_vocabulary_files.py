import pytest

from perdure import InvalidInput
from perdure.authoring.loading.vocabulary import load_vocabulary

CLEAN = """\
terms:
- term: big
  aliases: [large, 大额]
  options:
  - label: over 1,000
    meaning: Above €1,000
  - no
  - 1.10
"""


def load(tmp_path, content):
    (tmp_path / "words.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_vocabulary(tmp_path / "words.yaml")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("term", "Term").replace("label", "LABEL").replace("[large, 大额]", "large, 大额,"),
        CLEAN.removeprefix("terms:\n").replace("[large, 大额]", "large、大额") + "  question:\n",
    ],
)
def test_a_vocabulary_reads_the_same_however_it_is_saved(tmp_path, content):
    [term] = load(tmp_path, content)
    assert (term.term, term.aliases, term.labels) == ("big", ("large", "大额"), ("over 1,000", "no", "1.10"))
    assert term.options[0].meaning == "Above €1,000"


def test_a_comma_list_of_options_keeps_its_thousands(tmp_path):
    assert load(tmp_path, "- term: big\n  options: 1,000, 10,000,5")[0].labels == ("1,000", "10,000", "5")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "must hold `terms`"),
        ("big:\n  options: a, b", "big: is not a field. Those are: terms"),
        (CLEAN.replace("meaning", "means"), "terms.1.options.1.means: is not a field. Those are: label, meaning"),
        (CLEAN.replace("- no", "- label: ' '"), "options.2.label: is empty"),
        (CLEAN.replace("- no", "- Over 1,000"), "same label"),
        (CLEAN.replace("Above", "Above:"), "in quotes"),
        (CLEAN.replace("term: ", "term:\xa0"), "no-break space"),
        (CLEAN.replace("  aliases", "\taliases"), "not tabs"),
        (f"```yaml\n{CLEAN}```", "Markdown fence"),
        (CLEAN.replace("large", "*.csv"), "begins with '*'"),
        (CLEAN + "  term: small\n", "'term' is given twice"),
        (CLEAN + "- {term: Large, options: [a, b]}", "'large' belongs to 2 terms"),
        ("- {term: big, options: [a]}", "needs 2 to 20 options, and has 1"),
        (CLEAN.encode("gb18030"), "UTF-8"),
    ],
)
def test_a_bad_vocabulary_names_the_file_and_the_cause(tmp_path, content, said):
    with pytest.raises(InvalidInput, match=r"words\.yaml") as caught:
        load(tmp_path, content)
    assert said in str(caught.value)
