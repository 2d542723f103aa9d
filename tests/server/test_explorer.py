"""`artdump explore`, as a process of its own, with Chromium and a plain HTTP client."""

import html
import http.client
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import expect

import artdump
from artdump.server.views import HOME, VIEWS, Explorer
from artdump.server.web import Server
from artdump_parsers.compute import progress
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

# For each view, its arguments and something that it must show of the dialer's dump.
EXPECTED = {
    "triage": ("", "CallLogNotificationsService is still held"),
    "changes": ("", "Owners that grew"),
    "owners": ("", "Resources.sPreloadedDrawables"),
    "objects": ("under=root", "class android.content.res.Resources"),
    "classes": ("", "java.util.HashMap"),
    "class": ("name=java.lang.ref.WeakReference", "Its kind is weak_reference, since"),
    "show": ("id=android.graphics.Bitmap", "mWidth"),
    "threads": ("", "AsyncQueryWorker"),
    "leaks": ("", "Fix: clear the field"),
    "duplicates": ("", "SecretKeyFactory"),
    "analyze": ("", "of marking's loads"),
    "search": ("text=voicemail", "allow_voicemails=true"),
    "sql": ("", "retained_bytes"),
}


class Served:
    def __init__(self, address, scratch=None):
        self.scratch = scratch
        self.address, self.port = address, urlsplit(address).port
        self.origin, self.token = address.split("/?")

    def at(self, view, arguments=""):
        return f"{self.origin}/{view}?{self.token}&{arguments}"

    def get(self, target, method="GET", **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, target.removeprefix(self.origin), headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()


@contextmanager
def serving(*paths):
    line = [sys.executable, "-m", "artdump", "explore", *paths, "--no-browser"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            line,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": scratch},
        ) as process,
    ):
        try:
            yield Served(process.stdout.readline().strip(), Path(scratch))
        finally:
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]


@pytest.fixture(scope="module")
def dialer(corpus):
    with serving(find(corpus, "leak_service_binder"), find(corpus, "dialer")) as served:
        yield served


@pytest.fixture(scope="module")
def sample():
    with serving(SAMPLE) as served:
        yield served


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_shows_its_subject_and_is_accessible(visit, dialer, view):  # noqa: F811
    arguments, words = EXPECTED[view]
    page = visit(dialer.at(view, arguments), dialer.origin)
    expect(page.locator("main")).to_contain_text(words)
    check_accessible(page)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    check_fits(page)
    check_accessible(page)


def test_from_a_finding_to_a_bitmap_and_back(visit, sample):  # noqa: F811
    page = visit(sample.address, sample.origin)
    page.get_by_role("link", name="12 Bitmap are in ImageCache").press("Enter")
    expect(page.locator("main")).to_contain_text("It has 12 entries")
    page.locator("td[data-label=Entry] a").first.click()
    expect(page.locator("main")).to_contain_text("ImageCache.sInstance")
    bitmap = page.locator("h1").text_content()
    page.get_by_role("link", name="Class android.graphics.Bitmap").click()
    expect(page.locator("main")).to_contain_text("It has 31 instances")
    page.go_back()
    page.reload()
    expect(page.locator("h1")).to_have_text(bitmap)


def test_a_bitmap_has_its_picture(visit, dialer):  # noqa: F811
    page = visit(dialer.at("show", EXPECTED["show"][0]), dialer.origin)
    assert page.locator(".gallery img").evaluate("each => each.naturalWidth") == 44


def test_the_dominators_go_level_by_level_and_in_pages(visit, dialer):  # noqa: F811
    page = visit(dialer.address, dialer.origin)
    page.get_by_role("link", name="Dominators").click()
    ids = page.locator("td[data-label=Id]")
    expect(ids).to_have_count(100)
    first = set(ids.all_text_contents())
    page.get_by_role("link", name="Next page").click()
    expect(page.locator("main")).to_contain_text("Page 2")
    expect(ids).to_have_count(100)
    assert first.isdisjoint(ids.all_text_contents())
    page.go_back()
    page.get_by_role("link", name="class android.content.res.Resources", exact=True).click()
    expect(page.locator("td.subject").first).to_have_text("android.util.LongSparseArray[]")


def test_each_list_turns_its_own_pages(visit, dialer):  # noqa: F811
    page = visit(dialer.at("class", "name=java.util.HashMap"), dialer.origin)
    instances, holders = page.locator("td[data-label=Id]"), page.locator(".card").first
    before = instances.all_text_contents(), holders.text_content()
    page.get_by_role("link", name="Next page").last.click()
    expect(holders).not_to_have_text(before[1])
    expect(holders).to_be_in_viewport()
    assert instances.all_text_contents() == before[0]
    page.get_by_role("searchbox", name="Search:").fill(before[0][5])
    expect(instances).to_have_text(before[0][5:6])


def test_every_link_of_the_owners_and_the_waste_leads_somewhere(dialer):
    for view in ("owners", "duplicates"):
        links = re.findall(r'<a href="(/objects\?what[^"]*)"', dialer.get(dialer.at(view))[1])
        assert len(links) > 10
        for link in links[::10]:
            assert "Largest first" in dialer.get(html.unescape(link))[1], link


def test_a_query_stops_when_its_reader_leaves(sample):
    with closing(http.client.HTTPConnection("127.0.0.1", sample.port)) as connection:
        query = quote("SELECT sum(hash(a.id, b.id, c.id)) FROM objects a, objects b, objects c")
        connection.request("GET", sample.at("sql", f"query={query}").removeprefix(sample.origin))
        with connection.getresponse():
            while not list(sample.scratch.glob("artdump-*")):
                time.sleep(0.05)
    # Its database has a folder for as long as it runs.
    assert any(time.sleep(0.1) or not list(sample.scratch.glob("artdump-*")) for _ in range(600))


def test_a_querys_ids_are_links_and_the_search_takes_one(visit, sample):  # noqa: F811
    page = visit(sample.at("sql"), sample.origin)
    page.get_by_label("Query").fill("SELECT id FROM leaks")
    page.get_by_role("button", name="Run").click()
    link = page.locator("td a").first
    id = link.text_content()
    link.click()
    expect(page.locator("h1")).to_have_text(f"Object {id}")
    page.get_by_label("Class, id or string").fill(id)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(f"Search: {id}")
    expect(page.locator("#object")).to_contain_text("Referrers")


def test_slow_work_shows_its_progress(visit):  # noqa: F811
    may_go_on = threading.Event()

    class Slow(Explorer):
        def parts(self, view, *rest):
            with progress.stage("Finding dominators"):
                assert view == HOME or may_go_on.wait(60)
            return super().parts(view, *rest)

    with closing(Server(0)) as server:
        threading.Thread(target=server.serve, args=[Slow(artdump.load(SAMPLE), None)], daemon=True).start()
        page = visit(server.address, Served(server.address).origin)
        page.goto(Served(server.address).at("leaks"), wait_until="commit")
        expect(page.get_by_text("Finding dominators")).to_be_visible()
        may_go_on.set()
        expect(page.locator("main")).to_contain_text("1 leak")
        expect(page.get_by_text("Finding dominators")).to_be_hidden()


def test_only_its_own_user_is_served(sample):
    own = f"127.0.0.1:{sample.port}"
    assert sample.get(sample.address, Origin=f"http://{own}")[0] == 200
    refused = [
        sample.get("/"),
        sample.get("/?token=%C3%A9"),
        sample.get(sample.address[:-1]),
        sample.get(sample.address, Host=f"example.test:{sample.port}"),
        sample.get(sample.address, Origin="http://example.test"),
        sample.get(sample.address, Origin="null"),
    ]
    assert {(status, "Bitmap" in text) for status, text in refused} == {(403, False)}


@pytest.mark.parametrize(
    "query",
    ["SELECT * FROM read_text('{}')", "COPY (SELECT 1) TO '{}'", "FROM '{}'", "SELECT 1; ATTACH '{}'"],
)
def test_a_query_touches_no_file(sample, tmp_path, query):
    (path := tmp_path / "notes.csv").write_text("hunter2")
    _, page = sample.get(sample.at("sql", "query=" + quote(query.format(path))))
    assert ("hunter2" in page, "<table" in page, path.read_text()) == (False, False, "hunter2")


@pytest.mark.parametrize(
    ("view", "arguments"),
    [("show", ""), ("show", "id=0x1"), ("class", "name=no.Such"), ("owners", "retain=x")],
)
def test_a_bad_address_gets_a_sentence(sample, view, arguments):
    _, page = sample.get(sample.at(view, arguments))
    assert ('class="finding"' in page, "<section" in page) == (True, False)


def test_a_port_that_is_taken(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("explore", SAMPLE, "--port", taken.getsockname()[1])
    assert (done.status, "cannot listen" in done.err, done.out) == (2, True, "")


def test_names_and_strings_stay_text(visit, tmp_path):  # noqa: F811
    with serving(hostile_dump().write(tmp_path / "app.hprof")) as served:
        page = visit(served.address, served.origin)
        for view, arguments in [
            ("owners", ""),
            ("leaks", ""),
            ("duplicates", ""),
            ("show", "id=app.Holder"),
            ("class", "name=" + quote(HOSTILE_CLASS)),
            ("search", "text=" + quote(HOSTILE)),
            (
                "sql",
                "query=" + quote("SELECT value FROM strings WHERE value LIKE '<%' -- </textarea>" + HOSTILE),
            ),
        ]:
            page.goto(served.at(view, arguments))
            expect(page.locator("main")).to_contain_text(HOSTILE_CLASS)
            check_no_markup(page)
