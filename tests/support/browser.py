"""Headless Chromium, and checks that every page must pass."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.support.framework import App

HOSTILE = "<b>&amp;<a href='x'><!--<script></script><img src=x onerror=console.error(1)>{{7*7}}%{value}\""
# A dump writes dots as slashes, so a class's name has none of the latter.
HOSTILE_CLASS = HOSTILE.partition("</")[0]
PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("install Chromium, and put `chromium` on PATH")
    with sync_playwright() as playwright:
        # Playwright's own flags already turn off the browser's background traffic.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens an address. Afterwards, the page must have logged nothing and asked for nothing outside `own`."""
    contexts, complaints = [], []

    def visit(address, own, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: "status of 400" in message.text or complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda each: each.url.startswith((own, "data:")) or complaints.append(each.url))
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []


def check_accessible(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"][:200]) for each in found] == [], page.url


def check_fits(page):
    """Nothing is cut off at the side."""
    edges = page.locator("nav a, td, .bars dd, h1").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert (
        max(edges) <= page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    ), page.url


def check_no_markup(page):
    assert page.locator("main img, svg a, a[href=x], main script:not([type='application/json'])").count() == 0


def hostile_dump():
    app = App()
    app.hold(app.new("app.Holder", **{HOSTILE: app.activity(True)}))
    holder = app.dump.define(HOSTILE_CLASS, statics={"s": None})
    holder.statics["s"] = app.dump.array("byte", 10**6)
    for _ in range(3):
        app.hold(app.dump.string(HOSTILE))
    return app.dump
