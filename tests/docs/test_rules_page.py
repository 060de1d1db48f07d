import pytest

from tests.support.ruling import rules
from tools.rule_examples import EXAMPLES
from tools.rules_page import PAGE, regenerated


def test_the_page_is_what_make_docs_writes():
    assert PAGE.read_text() == regenerated(PAGE.read_text())


@pytest.mark.parametrize(("rule", "line"), EXAMPLES.items(), ids=EXAMPLES)
def test_each_example_matches_its_rule(rule, line):
    assert rule in rules(line)
