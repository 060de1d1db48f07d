from tests.support.ruling import rules
from tools.rule_examples import EXAMPLES
from tools.rules_page import PAGE, regenerated


def test_the_page_is_what_make_docs_writes():
    assert PAGE.read_text() == regenerated(PAGE.read_text())


def test_each_example_matches_its_rule():
    assert {name: rules(line) for name, line in EXAMPLES.items() if name not in rules(line)} == {}
