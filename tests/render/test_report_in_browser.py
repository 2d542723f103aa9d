"""The page of `artdump report`, opened from a file in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.parsers.hprof.test_real_dumps import find
from tests.render.test_report import SAMPLE
from tests.support.built_device import process
from tests.support.framework import App

HOSTILE = "<b>&amp;<a href='x'><!--<script></script><img src=x onerror=console.error(1)>{{7*7}}%{value}\""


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
def opened(browser, run, tmp_path):
    """Writes a report and opens it. Afterwards, it must have logged nothing and asked for nothing."""
    path, contexts, complaints = tmp_path / "report.html", [], []

    def note_request(request):
        if request.url != path.as_uri() and not request.url.startswith("data:"):
            complaints.append(request.url)

    def opened(*arguments, status=0, **options):
        assert run("report", *arguments, "-o", path).status == status
        assert path.stat().st_size < 10_000_000
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", note_request)
        page.goto(path.as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert complaints == []


def zoom(page, name):
    treemap = page.locator(".treemap")
    tile = treemap.locator(".slice", has_text=name).first
    # Plotly draws the same tile anew, so its size has to be asked for through the locator.
    expect(tile).to_be_visible()
    area = "tile => tile.getBBox().width * tile.getBBox().height"
    before = tile.evaluate(area)
    tile.click(position={"x": 12, "y": 10})
    expect(treemap.locator(".out")).to_be_enabled()
    expect(treemap.locator(".pointed")).to_contain_text(name)
    assert tile.evaluate(area) > before
    treemap.locator(".out").click()
    expect(treemap.locator(".out")).to_be_disabled()


def sort_and_search(page, name):
    table = page.locator("#classes .table")

    def instances():
        return [int(each.replace(",", "")) for each in table.locator("td:nth-child(2)").all_text_contents()]

    heading = table.get_by_role("button", name="Instances")
    heading.click()
    most = instances()
    heading.click()
    assert most == sorted(most, reverse=True)
    assert instances() == sorted(instances())
    assert instances()[0] < most[0]

    table.get_by_role("button", name="Show more").click()
    assert len(instances()) > len(most)
    table.get_by_role("searchbox").fill(name.upper())
    found = table.locator("td:first-child").all_text_contents()
    assert found
    assert all(name.lower() in each.lower() for each in found)
    table.get_by_role("searchbox").fill("no such class!")
    expect(table.get_by_role("status")).to_have_text("No row matches.")


def check_charts(page):
    plots = page.locator(".bars .plot").all()
    assert len(plots) >= 7
    assert all(plot.locator(".point").count() for plot in plots)


def test_a_real_dump(opened, corpus):
    page = opened(find(corpus, "dialer"), "--values")
    check_charts(page)
    zoom(page, "(class objects)")
    sort_and_search(page, "android.graphics")
    expect(page.locator(".suspect").first).to_contain_text("DefaultVoicemailNotifier.sInstance")
    widths = page.locator(".gallery img").evaluate_all("all => all.map(each => each.naturalWidth)")
    assert widths
    assert all(widths)


def test_a_boot_set(opened, corpus):
    page = opened(corpus / "art-images/a14-redfin-arm64", color_scheme="dark")
    check_charts(page)
    zoom(page, "(class objects)")
    sort_and_search(page, "java.lang.String")
    expect(page.locator(".headlines")).to_contain_text("Cannot tell whether anything leaks")


def test_a_device_against_a_baseline(opened, corpus):
    page = opened(find(corpus, "dialer"), find(corpus, "art16"), "--baseline", find(corpus, "art16-base"))
    check_charts(page)
    zoom(page, "java.lang")
    sort_and_search(page, "java.util")
    expect(page.locator("#cost")).to_contain_text("com.android.dialer")


def test_a_phone_in_light_and_dark(opened):
    page = opened(SAMPLE, viewport={"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    zoom(page, "ImageCache")
    expect(page.locator(".pointed")).to_contain_text("49.1 MiB")
    page.get_by_role("button", name="Java only").click()
    expect(page.locator(".pointed")).to_contain_text("1.6 MiB")
    tick = page.locator(".ytick text").first
    light = tick.evaluate("each => getComputedStyle(each).fill")
    page.emulate_media(color_scheme="dark")
    expect(tick).not_to_have_css("fill", light)


def test_without_scripts_the_findings_and_first_rows_remain(opened):
    page = opened(SAMPLE, java_script_enabled=False)
    expect(page.locator(".finding").first).to_contain_text("32,460 objects")
    expect(page.locator("#classes td").first).to_be_visible()


def check_no_markup(page):
    assert page.locator("main img, svg a, main script:not([type='application/json'])").count() == 0


def test_names_and_strings_stay_text(opened, tmp_path):
    app, name = App(), HOSTILE
    leaked = app.new("app.Holder", **{name: app.activity(True)})
    app.hold(leaked)
    # A dump writes dots as slashes, so a class's name has none of the latter.
    short = name.partition("</")[0]
    holder = app.dump.define(short, statics={"s": None})
    holder.statics["s"] = app.dump.array("byte", 10**6)
    for _ in range(3):
        app.hold(app.dump.string(name))
    page = opened(app.dump.write(tmp_path / f"{short}.hprof"), "--values")
    check_no_markup(page)
    expect(page.locator("h1")).to_have_text(f"{short}.hprof")
    expect(page.locator(".card ol").first).to_contain_text(name)
    expect(page.locator("#duplicates table").first).to_contain_text(name)
    expect(page.locator(".treemap .plot")).to_contain_text(short)
    page.locator("#classes").get_by_role("searchbox").fill(short)
    expect(page.locator("#classes td").first).to_have_text(short)


def test_names_stay_text_in_bar_charts(opened, tmp_path):
    names = ["<a href='x'>link</a>", "<b>&amp;</b><br>", "</script><!--%{x}$x$"]
    page = opened(*(process(name, nodes=9).write(tmp_path / f"{n}.hprof") for n, name in enumerate(names)))
    check_no_markup(page)
    assert set(names) <= set(page.locator("#processes .ytick text").all_text_contents())
