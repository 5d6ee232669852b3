"""Stored documents run nothing and fetch nothing, and other sites get nothing. In Chromium."""

import pytest
from selenium.common import JavascriptException

from tests.web.samples import bait


@pytest.fixture
def watched(page, bystander):
    """After the test, nothing has run, left the page or reached the other server.

    The `page` fixture also fails on a violation of the page's policy, so that was never even needed.
    """
    bystander.asked.clear()
    yield page
    assert page.driver.execute_script("return window.ran") is None
    assert page.driver.current_url.startswith(page.server.bare_address)
    page.driver.get(f"{bystander.address}/last")  # whatever was on its way has arrived before this
    assert bystander.asked == ["/last"]


@pytest.mark.parametrize("name", ["hostile.html", "hostile.xml"])
def test_a_document_runs_and_fetches_nothing(watched, roots, bystander, name):
    watched.open("document", at=roots[name])
    assert f"trap {bait(bystander.address)}" in watched.texts(".sheet :is(p, .field)")
    watched.click("button", "Tags")
    script = """const all = [...document.querySelectorAll('.sheet *')];
        all.forEach((each) => each.click());
        return [all.map((each) => each.localName), all.flatMap((each) => each.getAttributeNames())]"""
    tags, attributes = watched.run(script)
    assert set(tags) <= {"div", "p", "span", "details", "summary", "code"}
    assert {each for each in attributes if not each.startswith("data-")} <= {"class", "open", "title"}


def test_text_stays_text_in_every_view(watched, roots, bystander):
    text = f"trap {bait(bystander.address)}"
    watched.open("structure")
    assert '<b onclick="ran = 1">name' in watched.texts(".documents strong")
    watched.find("[aria-label='Find a name']").send_keys("constructor")
    watched.find(".sample", text)
    watched.click(".attribute", "@__proto__")
    watched.until(lambda: watched.rows() == [["x"]])

    watched.press("; <img src=x onerror=ran=1>")
    watched.click("button", "Run")
    watched.find(".problem")
    watched.run("location.hash = '#query?dql=SELECT * FROM html WHERE iframe'")
    watched.until(lambda: any(text in row[0] for row in watched.rows()))
    watched.click("button", "Markup")
    assert "<script>" in watched.find(".markup").text

    watched.tab("Search")
    watched.press("trap\n")
    assert text in watched.texts(".hit h2")
    assert any("<img" in snippet for snippet in watched.texts(".snippet"))

    watched.tab("Extract")
    watched.click(".documents strong", "hostile.html")
    watched.name_value("p", text, "<img src=x onerror=ran=1>")
    assert watched.rows() == [[text]]
    assert watched.run("return document.querySelectorAll('main img').length") == 0


def test_the_browser_would_stop_a_slip_in_the_pages_own_code(watched, bystander):
    watched.open("structure")
    with pytest.raises(JavascriptException, match="TrustedHTML"):
        watched.run("document.body.innerHTML = arguments[0]", bait(bystander.address))
    script = "Object.assign(new Image(), {onerror: () => arguments[1](), src: arguments[0]})"
    watched.driver.execute_async_script(script, f"{bystander.address}/slip")
    assert any("Content Security Policy" in complaint for complaint in watched.complaints())


def test_a_page_of_another_origin_can_neither_read_nor_write(page, served, bystander):
    served.learn("soup.html", [{"name": "Tofu"}], name="kept")
    page.driver.get(bystander.address)
    script = """const [url, done] = arguments;
        const body = '{"name": "kept"}';
        const tries = [{}, {method: 'DELETE', body, headers: {'Content-Type': 'application/json'}}];
        Promise.allSettled(tries.map((options) => fetch(url, options)))
            .then((outcomes) => done(outcomes.map(({status}) => status)))"""
    assert (
        page.driver.execute_async_script(script, f"{page.server.bare_address}api/rules") == ["rejected"] * 2
    )
    page.complaints()  # the other page's
    served.rules.delete("kept")  # it is still there
