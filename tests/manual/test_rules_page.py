from tests.manual.examples import EXAMPLES
from tests.manual.rules_page import PAGE, regenerated
from tests.policy.ruled import rules


def test_the_page_is_what_make_docs_writes():
    assert PAGE.read_text() == regenerated(PAGE.read_text())


def test_each_example_matches_its_rule():
    assert {name: rules(line) for name, line in EXAMPLES.items() if name not in rules(line)} == {}
