import json
import os
import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

OFFLINE_FLAGS = (
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    driver = shutil.which("chromedriver")
    if not (executable and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = executable
    root_flags = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in ["--headless", "--disable-gpu", "--disable-dev-shm-usage", *OFFLINE_FLAGS.split(), *root_flags]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


class Page:
    def __init__(self, browser):
        self.browser, self.run_script = browser, browser.execute_script

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def get_texts(self, selector):
        return self.run_script(
            "return [...document.querySelectorAll(arguments[0])].map((item) => item.textContent)", selector
        )

    def wait_until(self, condition):
        WebDriverWait(self.browser, 60, 0.01).until(lambda _: condition())

    def wait_until_idle(self):
        self.wait_until(lambda: self.run_script("return document.body.ariaBusy === 'false'"))

    def open_url(self, url, **state):
        self.browser.get("about:blank")
        self.browser.get(f"{url}/#{urlencode(state)}")
        self.wait_until_idle()

    def get_values(self, *selectors):
        return [self[selector].get_property("value") for selector in selectors]

    def read_address(self):
        return dict(parse_qsl(urlsplit(self.browser.current_url).fragment))

    def fits_viewport(self):
        return self.run_script("const root = document.documentElement; return root.scrollWidth <= root.clientWidth")

    def select_model(self, model):
        Select(self["#model"]).select_by_value(model)
        self.wait_until_idle()

    def paste_text(self, text, selector="#fields textarea", wait=True):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))"
        self.run_script(script, self[selector], text)
        if wait:
            self.wait_until_idle()

    def set_width(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


@pytest.fixture
def page(browser, client):
    page = Page(browser)
    page.set_width(1280)
    page.open_url(client.url)
    yield page
    # Failed scripts, missing files and Content-Security-Policy violations are all logged.
    messages = [entry["message"] for entry in browser.get_log("browser")]
    assert [message for message in messages if "/api/explain - Failed to load" not in message] == []


def test_page_updates_on_input_and_supports_keyboard(page, client):
    assert page["#code"].text == "sorted(my_list, reverse=True)"
    resource_urls = page.run_script("return performance.getEntriesByType('resource').map((item) => item.name)")
    assert resource_urls
    assert all(name.startswith(client.url) for name in resource_urls)

    page.paste_text("")
    assert not page["#derivation"].is_displayed()
    page["textarea"].send_keys("square root of x")
    page.wait_until_idle()
    assert page["#program"].text == "import math\nmath.sqrt(x)"

    page["#candidates :checked"].send_keys(Keys.DOWN)
    page.wait_until_idle()
    assert page.get_texts("#code")[0] == page.get_texts("#candidates code")[1] != "math.sqrt(x)"
    assert page.browser.switch_to.active_element == page["#candidates :checked"]


def test_slider_replays_tree_and_highlights_copies_by_code_point(page):
    page.paste_text('print "😀😀 hi"')
    assert page.get_texts("#request-text mark")[-1] == "😀😀 hi"
    all_labels = page.get_texts("#tree .label")
    page["#step"].send_keys(Keys.HOME)
    assert (page["#action"].text, page["#module"].text) == ("ApplyRule(Module)", "grammar")
    assert (page.get_texts("#tree li:not(.pending) > .node .label"), page.get_texts("#request-text mark")) == (
        ["Module"],
        [],
    )
    for _ in all_labels:
        if "hi" not in page["#action"].text:
            page["#step"].send_keys(Keys.RIGHT)
    assert page.get_texts("#request-text .current") == page.get_texts("#tree .current .label") == ["😀😀 hi"]
    assert page.get_texts("#tree li:not(.pending) > .node .label") == all_labels[: all_labels.index("😀😀 hi") + 1]


def test_markup_is_escaped(page, fake_model):
    page.paste_text(f'print "{MARKUP}"')
    for selector in ("#code", "#candidates", "#request-text", "#tree"):
        assert MARKUP in page.get_texts(selector)[0]
    page.select_model("fake")
    page.paste_text(MARKUP)
    assert page["#layout"].text == f"{MARKUP}\n-----\nS"
    assert page.get_texts("main script, main img") == []


def test_stale_response_is_never_shown(page, fake_model):
    page.select_model("fake")
    page.run_script(
        "window.seen = []; new MutationObserver(() => seen.push(arguments[0].textContent))"
        ".observe(arguments[0], {childList: true})",
        page["#code"],
    )
    page.paste_text("block", wait=False)
    assert fake_model.blocked.wait(60)
    page.paste_text("newer", wait=False)
    page.paste_text("newest", wait=False)
    fake_model.released.set()
    page.wait_until_idle()
    assert page.run_script("return seen") == ["'newest'"]
    assert not page["#step"].is_displayed()


def test_decline_shows_reason_and_best_guesses(page, fake_model, monkeypatch):
    page.paste_text("x " * 1_001)
    assert "the limit is 1,000" in page["#message.error"].text
    assert not page["#program"].is_displayed()
    page.select_model("fake")
    page.paste_text("decline")
    assert page["#decline"].text == "Declined: no parse"
    monkeypatch.setattr(fake_model, "min_confidence", 0.95)
    page.paste_text("hello")
    assert page["#decline"].text == "Declined: the best answer has confidence 0.9, below 0.95"
    assert page["#choice-title"].text.startswith("Best guesses")
    assert (page.get_texts("#candidates code"), page["#copy"].is_enabled()) == (["'hello'"], False)


def test_card_form_has_plain_placeholders_and_code_wraps(page):
    page.select_model("hearthstone")
    page["[name=health]"].send_keys("1")
    page.wait_until_idle()
    assert "Minion(3, 71, taunt=True)" in page["#code"].text
    placeholders = page.run_script("return [...document.querySelectorAll('#fields input')].map((i) => i.placeholder)")
    assert "none" in placeholders
    assert not {"-1", "NIL"} & {*placeholders, *page["#request-text"].text.split()}
    assert page.run_script(
        "return [...document.querySelectorAll('input, select, textarea')].every((item) => item.labels[0])"
    )
    has_difference = (
        "return [...document.querySelectorAll('#candidates code')].map((c) => !!c.querySelector('mark, del'))"
    )
    assert page.run_script(has_difference) == [False, True, True, True, True]
    page.browser.refresh()
    page.wait_until_idle()
    assert page.get_values("[name=name]", "[name=health]") == ["Moss Golem", "71"]
    for width in (1280, 340):
        page.set_width(width)
        assert page.run_script("return arguments[0].scrollWidth <= arguments[0].clientWidth", page["#program"])
        assert page.fits_viewport()


def test_address_survives_reload_back_and_model_switch(page, client):
    text, context = "length of scores & 100% #1 + é", '{"Scores": [1.0]}'
    controls, expected = ("#model", "#fields textarea", "#context"), ["python", text, context]
    page["#context-panel summary"].click()
    page.paste_text(text)
    page.paste_text(context, "#context")
    assert page.read_address() == {"model": "python", "text": text, "context": context}
    shared_state = page.read_address()

    page.select_model("geo")
    assert (page["#result-title"].text, page["#value"].text) == ("Answer", "fen; north mark")
    page.browser.refresh()
    page.wait_until_idle()
    assert page.get_values(*controls) == ["geo", "Which states border Texas?", ""]
    page.select_model("python")
    assert page.get_values(*controls) == expected
    for model in ("geo", "python"):
        page.browser.back()
        page.wait_until(lambda model=model: page.get_values("#model") == [model])
    assert page.get_values(*controls) == expected

    page.open_url(client.url, **shared_state)
    assert page.get_values(*controls) == expected
    assert page["#context"].is_displayed()
    page.open_url(client.url, model=MARKUP, text="x")
    assert MARKUP in page["#message.error"].text


def test_context_panel_sends_variables_and_only_the_csv_header(page):
    page.run_script(
        "const send = fetch; window.fetch = (path, options) => (window.body = options.body, send(path, options))"
    )
    page["#context-panel summary"].click()
    page.paste_text('{"rate": 1.0}', "#context")
    page.paste_text('id;"Price; ""net""";;id\n7;secret;;8', "#columns")
    context = json.loads(page.run_script("return body"))["context"]
    assert context["df"] == {"$type": "DataFrame", "columns": ["id", 'Price; "net"', "Unnamed: 2", "id.1"]}
    assert isinstance(context["rate"], float)
    assert "secret" not in page.browser.current_url
    assert page["#program"].is_displayed()
    page.paste_text('{"rate": ', "#context")
    assert page["#message.error"].text.startswith("Variables: invalid JSON")
    assert not page["#copy"].is_enabled()


def test_tools_panel_shows_value_no_call_and_schema_errors(page, client, timer_tool):
    page.select_model("tools")
    [summary] = [model for model in client.send_request("GET", "/api/models").body if model["name"] == "tools"]
    assert json.loads(*page.get_values("#tools")) == summary["tools"]
    assert "tools" not in page.read_address()
    page.paste_text(json.dumps([timer_tool]), "#tools")
    page.browser.refresh()
    page.wait_until_idle()
    assert page["#code"].text == "start_timer(minutes=25)"
    assert json.loads(page["#value"].text) == [{"name": "start_timer", "arguments": {"minutes": 25}}]

    page.paste_text('[{"name": "ping"}]', "#tools")  # so few trees exist that the empty one is a candidate
    page["#candidates label:has(em) input"].click()
    page.wait_until_idle()
    assert (page["#no-call"].text, page["#value"].text) == ("No tool fits this request.", "[]")

    page.paste_text(json.dumps({"const": MARKUP}), "#tools")
    assert json.loads(page["#value"].text) == MARKUP
    page.paste_text(json.dumps([{"name": MARKUP}] * 2), "#tools")
    assert MARKUP in page["#message.error"].text
    assert page.get_texts("main script, main img") == []


def test_timeout_disables_copy_and_page_recovers(page, start_server, served_fake_model, fake_model):
    with start_server([served_fake_model]) as client:
        page.open_url(client.url, text="first")
        assert page["#copy"].is_enabled()
        # Replaces the request's timer with one that the test fires.
        page.run_script("AbortSignal.timeout = () => (window.controller = new AbortController()).signal")
        page.paste_text("block", wait=False)
        assert fake_model.blocked.wait(60)
        assert not page["#copy"].is_enabled()
        page.run_script("controller.abort(new DOMException('', 'TimeoutError'))")
        assert page["#message.error"].text.startswith("Timeout: ")
        assert (page["#copy"].is_enabled(), page["#retry"].is_displayed()) == (False, True)
        fake_model.released.set()
        page.run_script("arguments[0].click()", page["#retry"])
        page.wait_until(lambda: page["#code"].text == "'block'")
    page.paste_text("second")
    assert "unreachable" in page["#message.error"].text
    with start_server([served_fake_model], client.port):
        page.wait_until(lambda: page["#code"].text == "'second'")
        assert (page["#copy"].is_enabled(), page["#retry"].is_displayed()) == (True, False)
