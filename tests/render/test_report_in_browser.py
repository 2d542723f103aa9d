"""The page of `artdump report`, opened from a file in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.parsers.hprof.test_real_dumps import find
from tests.support import SAMPLE
from tests.support.browser import (  # noqa: F401
    HOSTILE,
    HOSTILE_CLASS,
    PHONE,
    browser,
    check_accessible,
    check_fits,
    check_no_markup,
    hostile_dump,
    visit,
)
from tests.support.built_device import process


@pytest.fixture
def opened(visit, run, tmp_path):  # noqa: F811
    path = tmp_path / "report.html"

    def opened(*arguments, **options):
        assert run("report", *arguments, "-o", path).status == 0
        assert path.stat().st_size < 10_000_000
        return visit(path.as_uri(), path.as_uri(), offline=True, **options)

    return opened


def tile(page, name):
    return page.locator(f'button.tile[aria-label*="{name}"]').first


def zoom(page, name):
    tile(page, name).click(position={"x": 12, "y": 10})
    expect(page.locator(".out")).to_be_enabled()
    expect(page.locator(".pointed")).to_contain_text(name)


def cells(table, header):
    return table.locator(f'td[data-label="{header}"]').all_text_contents()


def sort_and_search(page, name):
    table = page.locator("#classes .table").first

    def instances():
        return [int(each.replace(",", "")) for each in cells(table, "Instances")]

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
    assert {name.lower() in each.lower() for each in cells(table, "Class")} == {True}
    table.get_by_role("searchbox").fill("no such class!")
    expect(table.get_by_role("status")).to_have_text("No row matches.")


def test_a_real_dump(opened, corpus):
    page = opened(find(corpus, "dialer"), "--values")
    check_accessible(page)
    zoom(page, "Resources")
    expect(page.locator(".suspect").first).to_contain_text("DefaultVoicemailNotifier.sInstance")
    widths = page.locator(".gallery img").evaluate_all("all => all.map(each => each.naturalWidth)")
    assert min(widths) > 0

    page.locator("#classes tr", has_text="android.graphics.Bitmap").first.click()
    for words in (
        "retains 11.2 KiB, in Resources.sPreloadedDrawables",
        "root: sticky class",
        "NinePatch.mBitmap",
    ):
        expect(page.locator("#classes .details")).to_contain_text(words)
    # No class is found by its kind, no_references.
    sort_and_search(page, "reference")


def test_a_boot_set(opened, corpus):
    page = opened(corpus / "art-images/a14-redfin-arm64", color_scheme="dark")
    check_accessible(page)
    sort_and_search(page, "java.lang.String")
    expect(page.locator(".headlines")).to_contain_text("Cannot tell whether anything leaks")


def test_a_device_against_a_baseline(opened, corpus):
    page = opened(find(corpus, "dialer"), find(corpus, "art16"), "--baseline", find(corpus, "art16-base"))
    zoom(page, "java.lang")
    sort_and_search(page, "java.util")
    expect(page.locator("#cost")).to_contain_text("com.android.dialer")


def test_a_device_says_what_is_shared_and_what_was_replayed(opened, corpus):
    page = opened(corpus / "running-art/pages/dumps.tar.xz", "--device")
    check_accessible(page)
    expect(page.locator(".finding").first).to_contain_text("The biggest process is child2")
    expect(
        page.locator("#classes tr", has_text="java.lang.String").first.locator("[data-label=Processes]")
    ).to_have_text("5")
    expect(page.locator("#loads")).to_contain_text("a full collection by concurrent copying")
    assert "Saved, of all" not in page.locator("#loads .table").first.text_content()


def test_a_full_queue_opens_and_has_one_owner(opened, cases):
    page = opened(cases / "owners/jvm-oom-queue.hprof.xz")
    zoom(page, "Oom.UPLOADS")
    for words in ("LinkedBlockingQueue", "49,682 FutureTask", "49,682 int[]"):
        expect(page.locator(".plot")).to_contain_text(words)
    expect(page.locator("#duplicates td.subject", has_text="px").first).to_contain_text("Oom.UPLOADS")


def test_a_shared_owner_opens_and_bitmaps_have_their_owners_names(opened):
    page = opened(SAMPLE)
    zoom(page, "GalleryActivity shared")
    expect(page.locator(".plot")).to_contain_text("8 Bitmap")
    expect(page.locator("#bitmaps tbody")).to_contain_text("ImageCache.sInstance → bitmaps → [values]")


def test_growth_counts_native_memory(opened, cases):
    page = opened(cases / "gate/native900.hprof.xz", "--baseline", cases / "gate/clean.hprof.xz")
    expect(page.locator(".headlines a").first).to_contain_text("+858.3 MiB")
    expect(page.locator("#changes .bars dd").first).to_contain_text("+858.3 MiB")


def test_a_series_is_drawn(opened, cases):
    page = opened(*(cases / "series").glob("jvm-step-*"))
    check_accessible(page)
    expect(page.locator(".lines li").first).to_contain_text("App.DIRECT")


def test_a_view_survives_a_reload_and_back_undoes_each_step(opened):
    page = opened(SAMPLE)
    table = page.locator("#classes .table").first

    def view():
        return (
            table.get_by_role("searchbox").input_value(),
            cells(table, "Class"),
            page.locator(".pointed").text_content(),
        )

    views = [view()]
    for step in (
        lambda: table.get_by_role("searchbox").press_sequentially("android"),
        table.get_by_role("button", name="Instances").click,
        lambda: zoom(page, "ImageCache"),
    ):
        step()
        assert view() not in views
        views.append(view())
    page.reload()
    for expected in views[:0:-1]:
        assert view() == expected
        page.go_back()
    assert view() == views[0]


def test_at_a_phones_width_each_name_is_beside_its_size(opened):
    page = opened(SAMPLE, viewport=PHONE, color_scheme="dark")
    page.locator("#classes").get_by_role("button", name="Retained").click()
    check_fits(page)
    check_accessible(page)
    page.locator("#classes td.subject").first.scroll_into_view_if_needed()
    for header in ("Class", "Retained"):
        expect(page.locator(f"#classes td[data-label={header}]").first).to_be_in_viewport(ratio=1)


def test_the_treemap_works_by_keyboard_and_agrees_with_its_rows(opened):
    page = opened(SAMPLE)
    page.get_by_role("button", name="Java only").focus()
    page.keyboard.press("Tab")
    expect(tile(page, "ImageCache.sInstance, 35.7 MiB")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".pointed")).to_contain_text("ImageCache.sInstance")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(tile(page, "ImageCache.sInstance")).to_be_focused()
    row = page.locator("#owners tr", has_text="122.2 KiB")
    expect(row.locator('[data-label="Whole tile"]')).to_have_text("35.7 MiB")
    page.get_by_role("button", name="Java only").click()
    expect(page.locator(".pointed")).to_contain_text("1.6 MiB")


def test_kinds_are_explained_and_print_is_dark_on_white(opened):
    page = opened(SAMPLE, color_scheme="dark")
    expect(page.locator("#flags tr", has_text="no_references").first).to_contain_text(
        "neither declares nor inherits"
    )

    def brightness():
        colour = page.locator(".bars dt").first.evaluate("each => getComputedStyle(each).color")
        return sum(map(int, re.findall(r"\d+", colour))) / 765

    on_screen = brightness()
    page.emulate_media(media="print")
    assert brightness() < 0.3 < 0.7 < on_screen


def test_without_scripts_the_findings_and_first_rows_remain(opened):
    page = opened(SAMPLE, java_script_enabled=False)
    expect(page.locator("header")).to_contain_text("32,460 objects")
    expect(page.locator("#classes td").first).to_be_visible()


def test_names_and_strings_stay_text(opened, tmp_path):
    page = opened(hostile_dump().write(tmp_path / f"{HOSTILE_CLASS}.hprof"), "--values")
    expect(page.locator("h1")).to_have_text(f"{HOSTILE_CLASS}.hprof")
    expect(page.locator(".card ol").first).to_contain_text(HOSTILE)
    expect(page.locator("#duplicates table").first).to_contain_text(HOSTILE)
    expect(page.locator(".treemap .plot")).to_contain_text(HOSTILE_CLASS)
    page.locator("#classes").get_by_role("searchbox").fill(HOSTILE_CLASS)
    expect(page.locator("#classes td").first).to_have_text(HOSTILE_CLASS)
    page.locator("#classes td").first.click()
    check_no_markup(page)


def test_names_stay_text_in_bar_charts(opened, tmp_path):
    names = ["<a href='x'>link</a>", "<b>&amp;</b><br>", "</script><!--%{x}$x$"]
    page = opened(*(process(name, nodes=9).write(tmp_path / f"{n}.hprof") for n, name in enumerate(names)))
    check_no_markup(page)
    assert set(names) <= set(page.locator("#processes .bars dt").all_text_contents())
