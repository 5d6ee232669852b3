import json
import shlex

import pytest
from click.testing import CliRunner

from sgmlstore.cli.group import sgmlstore
from tests.manual import ROOT

PAGE = shlex.quote(str(ROOT / "examples" / "recipes.html"))
LEARN = (
    f"learn parts {PAGE} -e 'dish=Lentil curry' -e name=Carrots -e amount=2 -e name=Radish -e 'amount=150 g'"
)


@pytest.fixture
def run(sqlite_url):
    def run(line, status=0, stdin=None):
        result = CliRunner().invoke(
            sgmlstore, shlex.split(line), input=stdin, env={"SGMLSTORE_DB": sqlite_url}
        )
        assert result.exit_code == status, result.output
        return result

    run(f"load {PAGE}")
    return run


def test_learn_then_extract(run):
    learnt = run(LEARN)
    assert learnt.stdout.startswith("a record for each")
    assert "9 records" in learnt.stderr
    rows = list(map(json.loads, run("extract parts --format jsonl").stdout.splitlines()))
    assert rows[6] == {"dish": "Mackerel with grated radish", "name": "Salt", "amount": None}
    assert run(f"extract parts {PAGE} -f csv --with-document").stdout.startswith("document,dish,name,amount")


def test_an_element_id_and_its_attribute(run, sqlite_store):
    rule = sqlite_store.learn(shlex.split(PAGE)[0], [{"page": "Home"}, {"page": "Soups"}])
    first, second = (it.elements["page"].children[0].id for it in sqlite_store.extract(rule))
    run(f"learn links {PAGE} -e to:={first}@href -e to:={second}@href")
    assert run("extract links -f csv").stdout.split() == ["to", "/", "/soups"]
    assert "element id" in run(f"learn links {PAGE} -e to:=Home", status=2).stderr


def test_into_a_table(run):
    run(LEARN)
    assert "9 records" in run("extract parts --into parts").stderr
    assert "exists" in run("extract parts --into parts", status=1).stderr
    run("extract parts --into parts --replace")
    run("extract parts --replace", status=2)


def test_rules_are_managed(run):
    shown = run(LEARN).stdout
    assert run("rules show parts").stdout == shown
    assert "8 records" in run("rules refine parts -w name=Salt").stderr
    run("rules import - --name copy", stdin=run("rules export parts").stdout)
    run("rules delete parts")
    assert json.loads(run("rules list -f json").stdout) == [{"rule": "copy", "fields": "dish, name, amount"}]


def test_a_value_that_is_not_on_the_page(run):
    failed = run(f"learn parts {PAGE} -e name=Carots", status=1)
    assert "'name'" in failed.stderr
    assert "nearest text is 'Carrots'" in failed.stderr


def test_a_rule_is_reported_on_and_changed(run):
    report = run(LEARN).stderr
    assert "amount is filled on 1 of 1 page, in 8 of 9 records" in report
    assert "as it has no amount" in report
    assert "removed 1 record" in run("rules refine parts -w name=Salt").stderr
    assert 'wrong 1: name = "Salt"' in run("rules show parts").stderr
    assert "9 records" in run("rules retract parts -w 1").stderr
    run("rules remove-field parts amount")
    run("rules set parts -e 2 size=150")
    run("rules rename-field parts size number")
    assert run("extract parts -f csv").stdout.splitlines()[:2] == [
        "dish,name,number",
        "Lentil curry,Red lentils,250",
    ]
