import pytest

from bouncer.core.calls import Ability, Edit
from tests.support.guards import EM, told

GUARDS = {"ascii-punctuation": {"fix": True}}
REWRITES = {"abilities": frozenset({Ability.REWRITE})}


def typeset(text):
    return text.translate(str.maketrans("@~{}^", "\u2014\u2013\u201c\u201d\u2019"))


def test_each_character_is_named_with_its_replacement(checker):
    reason = told(checker.write("a.py", typeset("# @ {x} \u2026")))
    for words in ("em dash", f"`--` for {EM}", '`"` for \u201c', "`...` for \u2026"):
        assert words in reason
    assert "en dash" not in reason


def test_other_characters_pass(checker):
    assert not checker.write("a.md", "Gr\u00fc\u00dfe \u2192 \u4e16\u754c -- 'ok'...")


@pytest.mark.parametrize(("name", "fires"), [("a.py", False), ("a.md", True), ("docs/a", True)])
def test_the_prose_scope(checker, name, fires):
    checker.switch({"ascii-punctuation": {"scope": "prose"}})
    assert bool(checker.write(name, EM)) is fires


def test_fix_swaps_in_prose(checker):
    assert not checker.write("a.md", typeset("It^s {so} @ 1~2"), **REWRITES)
    assert checker.ruling.rewritten.changes[0].content == 'It\'s "so" -- 1-2'


def test_fix_leaves_what_an_edit_must_find_and_the_lines_that_it_keeps(checker):
    old = typeset("kept @\nwas @")
    assert not checker.edit("a.md", old, typeset("kept @\nnow @"), **REWRITES)
    assert checker.ruling.rewritten.changes[0].edits == (Edit(old, typeset("kept @\nnow --")),)


@pytest.mark.parametrize(
    ("line", "fixed"),
    [
        ('git commit -m "It^s done @ now"', 'git commit -m "It\'s done -- now"'),
        ("cat > a.md <<'EOF'\n{so}\nEOF", "cat > a.md <<'EOF'\n\"so\"\nEOF"),
        ("echo 'a @ b' >> a.md", "echo 'a -- b' >> a.md"),
    ],
)
def test_fix_swaps_in_a_line_that_means_the_same_after(checker, line, fixed):
    assert not checker.shell(typeset(line), **REWRITES)
    assert checker.ruling.rewritten.command == fixed


@pytest.mark.parametrize(
    "line",
    [
        "git commit -m 'It^s done'",
        "git commit -m 'a^; touch x; echo ^b'",
        'git commit -m "say {hi}"',
        "echo ~n a > a.md",
        "grep -c '@' a.md; echo '@' > b.md",
        "x='@'; grep $x a.md; echo $x > b.md",
        "echo '@' > 'a@b.md'",
        "cat > a.py <<'EOF'\nDASH = '@'\nEOF",
    ],
)
def test_fix_blocks_a_line_whose_meaning_could_change(checker, line):
    assert checker.shell(typeset(line), **REWRITES)
    assert checker.ruling.rewritten is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'x = "{a}"'),
        ("docs/conf.py", 'x = "{a}"'),
        ("a.md", 'Run:\n```py\nx = "{a}"\n```\n'),
        ("a.md", "Search for `@`."),
        ("a.md", '---\ntitle: "{a}"\n---\n'),
        ("a.mdx", '<Note title="{a}" />'),
    ],
)
def test_fix_blocks_code(checker, name, text):
    assert checker.write(name, typeset(text), **REWRITES)


def test_fix_blocks_an_edit_inside_a_fence(checker, world):
    world.write({"a.md": "```\nx = 1\n```\n"})
    assert checker.edit("a.md", "x = 1", typeset('x = "{a}"'), **REWRITES)


def test_fix_blocks_when_the_agent_cannot_rewrite(checker):
    assert checker.write("a.md", EM)


def test_a_fixed_call_meets_the_other_guards(checker):
    checker.switch({**GUARDS, "ai-tell": True})
    assert [m.rule for m in checker.write("a.md", f"We delve {EM} far", **REWRITES)] == ["ai-tell"]
