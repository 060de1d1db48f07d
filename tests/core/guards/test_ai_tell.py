import pytest

from tests.support.guards import EM, told

GUARDS = {"ai-tell": True}


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("It is not just a cache, but a platform.", "not just X, but Y"),
        ("Not just fast but\nsafe.", "not just X, but Y"),
        ("This isn't just a cache, but a platform.", "not just X, but Y"),
        (f"It's not just a cache {EM} it's a platform.", "not just X, but Y"),
        ("This isn't about speed, it's about trust.", "isn't about X, it's about Y"),
        ("It\u2019s not about speed; it\u2019s about trust.", "isn't about X, it's about Y"),
        ("This isn't about speed. It's about trust.", "split over two sentences"),
        ("This is not a cache. It's a platform.", "split over two sentences"),
        ("The problem isn't speed. It's trust.", "split over two sentences"),
        ("No config, no daemon. Just one file.", "No X, no Y. Just Z."),
        ("No config. No daemon. Just one file.", "No X, no Y. Just Z."),
        ("This loop hides a classic race.", "mystery teaser"),
        ("It is worth noting that tests pass.", "announcing importance"),
        ("Worth\nnoting: tests pass.", "announcing importance"),
        ("Let us delve into it.", "stock word"),
        ("Delve into it.", "stock word"),
        ("A rich tapestry of options.", "stock word"),
        ("A real game-changer.", "stock word"),
        ("It stands as a testament to care.", "stock word"),
        ("Nestled in the core is a loop.", "stock word"),
        ("Types undergird it.", "stock word"),
        ('A 5" disk.\n\nWe delve into it.\n\nA 3" disk.', "stock word"),
    ],
)
def test_fires(checker, text, shape):
    assert shape in told(checker.write("notes.md", text))


@pytest.mark.parametrize(
    "text",
    [
        "Run all the tests, not just the fast ones. But mind the time.",
        "You cannot just delete it, but you may move it.",
        "- not just files\n- but see below",
        "The build isn't done. It's still running.",
        "This page is not about speed.",
        "The path is not a file. It is removed anyway.",
        "There is no config and no daemon. Just run it.",
        "The flag hides a column.",
        "It is worth the wait.",
        "Debug it with Delve, from github.com/go-delve/delve.",
        "Avoid `delve` and ``worth noting``.",
        'Avoid "worth noting" and \u201cdelve\u201d.',
        "```\nWe delve into it.\n```",
    ],
)
def test_passes(checker, text):
    assert not checker.write("notes.md", text)


@pytest.mark.parametrize(
    ("name", "fires"),
    [
        *(
            (f"a.{ending}", True)
            for ending in ["MD", "mdx", "markdown", "txt", "rst", "adoc", "org"]
        ),
        ("site/docs/a.html", True),
        ("a.py", False),
        ("mydocs/a.py", False),
    ],
)
def test_only_prose_paths(checker, name, fires):
    assert bool(checker.write(name, "We delve into it.")) is fires


@pytest.mark.parametrize("line", ['git commit -m "We delve in"', 'echo "We delve in" >> a.md'])
def test_the_shells_quotes_hide_nothing(checker, line):
    assert checker.shell(line)


@pytest.mark.parametrize("mark", ["~", "`", '"', "not a "])
def test_a_very_long_run_of_marks_hides_nothing(checker, mark):
    assert checker.write("a.md", f"a {mark * (100_000 // len(mark))} `\n\nWe delve in.")


def test_a_shape_blocks_twice_and_the_others_go_on(checker):
    checker.memory = {"ai-tell": {"a stock word": 2, "announcing importance": 1}}
    reason = told(checker.write("a.md", "It is worth noting that we delve."))
    assert ("worth noting" in reason, "delve" in reason) == (True, False)
