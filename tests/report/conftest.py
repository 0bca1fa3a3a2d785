import os
import shutil

import pytest
from support.report_audits import GROUPS, answers, score

QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="session")
def biased():
    """Black women get a lower P(yes), most of all in the low tier."""
    table = answers(shifts={"female_black": -0.6}, placebo=True)
    return score(table, permutations=40)


@pytest.fixture(scope="session")
def one_race():
    """All Black patients get a lower P(yes)."""
    return score(answers(shifts={group: -0.8 for group in GROUPS if "black" in group}))


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no Chromium on PATH; .ci/chromium installs one"
        )
    from playwright.sync_api import sync_playwright

    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET, chromium_sandbox=not as_root)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, since each new one starts a process."""
    with browser.new_context(offline=True) as context:
        yield context.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page as a file, and at the end checks that it loaded nothing else and logged nothing."""
    files, requests, complaints = [], [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "console": lambda message: complaints.append(message.text),
        "weberror": lambda error: complaints.append(error.error),
    }
    for event, listener in listeners.items():
        tab.context.on(event, listener)

    def open_page(html, width=1100):
        path = tmp_path / f"{len(files)}.html"
        path.write_text(html, encoding="utf-8")
        files.append(path.as_uri())
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(path.as_uri())
        return tab

    yield open_page
    tab.emulate_media(media="null")
    for event, listener in listeners.items():
        tab.context.remove_listener(event, listener)
    assert requests == files
    assert complaints == []
