"""The console in Chromium, against the real API and Redis."""

import re
import time
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Insight
from fogline.cameras.camera import Camera
from fogline_training.data.sources import read_labels
from tests.support.clips import road_jpeg
from tests.support.people import PASSWORD, TESTER, add_users
from tests.support.servers import program
from tests.support.service import Serve
from tests.support.staging import stage

MARKUP = "<b>#1 ?50% + &amp;"
STEPS = [
    {"below_m": 274, "severity": "advisory", "advice": "Fog ahead"},
    {"below_m": 85, "severity": "<i>warning", "advice": "Limit speed to 35 mph"},
]
POLICY = AlertPolicy(steps=STEPS, raise_after_s=0)
ROAD = {"clear": 2000, "thin": 200, "dead": None, MARKUP: 60, "short": 2000}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="module")
def api(serve):
    with serve(alerts=POLICY, api_key="admin-key", read_key="read-key") as client:
        client.auth = ("", "admin-key")
        yield client


def show(api, camera, visibility_m, **options):
    jpeg = road_jpeg(60, visibility_m)
    stage(api.service.store, POLICY, camera, visibility_m, jpeg, region=(0.25, 0.5, 0.75, 1), **options)


def watch(api, places):
    cameras = {
        name: Camera(id=name, url="rtsp://camera.example/a", route="A1", km=km, origin="api")
        for name, km in places.items()
    }
    api.service.store.registry.load(cameras, set())


@pytest.fixture(autouse=True)
def road(api, redis_server):
    redis_server.client.flushall()
    watch(api, {name: 2 * number for number, name in enumerate(ROAD)})
    show(api, "clear", 2000, insight=Insight(lens_dirty=True))
    show(api, "thin", 200, insight=Insight(trend="thickening"))
    show(api, MARKUP, 60)
    show(api, "short", 2000, sees_to_m=150)


@pytest.fixture
def visit(browser, api):
    """Every test fails on a script error, a breach of the security policy, or a request to another site."""
    faults, contexts = [], []

    def open_page(path="/", login="", url=None, **options):
        url = url or str(api.base_url).rstrip("/")
        contexts.append(
            browser.new_context(http_credentials={"username": "", "password": "admin-key"}, **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda ask: (
                url.removeprefix("http://") in ask.url or ask.url[:5] == "data:" or faults.append(ask.url)
            ),
        )
        page.goto(url.replace("//", f"//{login}") + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def tile(page, name):
    return page.locator(".tile").filter(has=page.get_by_text(name, exact=True))


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def test_the_worst_is_first_in_the_authoritys_own_words_and_nothing_unseen_looks_clear(visit, api):
    page = visit()
    expect(page.locator(".tile p:first-of-type .name")).to_have_text(
        [MARKUP, "thin", "dead", "short", "clear"]
    )
    expect(page.locator(".tile .badge")).to_have_text(
        ["<i>warning", "advisory", "Blind", "Short view", "Clear"]
    )
    expect(page.locator(".alert .advice")).to_have_text(["Limit speed to 35 mph", "Fog ahead"])
    expect(page.locator(".alert").last).to_contain_text("thickening")
    expect(page.locator(".alert img")).to_have_count(2)
    expect(page.locator(".cell")).to_have_text(["2000+ m", "200 m", "Connecting", "60 m", "\u2265 150 m"])
    expect(page.locator(".bank")).to_contain_text(re.compile(r"from km\s2 to 6.*1 blind camera inside"))
    expect(tile(page, "clear")).to_contain_text("dirty lens")
    expect(tile(page, "short")).not_to_contain_text("2000")
    styles = page.locator(".cell").evaluate_all("all => all.map(cell => getComputedStyle(cell).background)")
    assert (len(set(styles)), ["gradient" in style for style in styles]) == (5, [0, 0, 1, 0, 1])
    assert [bank["cameras"] for bank in api.get("/v1/routes").json()[0]["banks"]] == [["thin", MARKUP]]
    show(api, "clear", 70)
    expect(page.locator(".alert")).to_have_count(3)
    expect(page).to_have_title("(3) fogline")


def test_an_operator_confirms_the_fog_that_a_moved_camera_suspects(visit, api):
    show(api, "clear", 150, insight=Insight(view="moved"))
    page = visit()
    expect(tile(page, "clear").locator(".badge")).to_have_text("Fog suspected")
    expect(page.locator(".attention")).to_contain_text("seems to see fog of 150 m")
    press(page, "Confirm fog\u2026")
    page.get_by_label("Your name").fill("Desk 2")
    press(page, "Raise the alert")
    expect(page.locator(".alert", has_text="confirmed by the admin key, claiming")).to_contain_text(
        "advisory"
    )
    expect(page.locator(".attention")).to_have_count(0)


def test_an_operator_acknowledges_an_alert_but_not_one_that_worsened_meanwhile_and_clears_it(visit, api):
    page = visit()
    dialog = page.get_by_role("dialog")
    press(page, "Acknowledge all")
    dialog.get_by_label("Your name").fill("Desk 2")
    show(api, "thin", 40)
    expect(tile(page, "thin")).to_contain_text("40 m")
    press(dialog, "Acknowledge")
    expect(dialog).to_contain_text("just changed: thin")
    press(dialog, "Cancel")
    expect(page.locator(".alert", has_text=MARKUP)).to_contain_text(
        'by the admin key, claiming to be "Desk 2"'
    )
    press(page.locator(".alert.new"), "Clear\u2026")
    dialog.get_by_label("Reason").fill("patrol")
    dialog.get_by_label("Snooze (minutes)").fill("30")
    press(dialog, "Clear the alert")
    expect(page.locator(".alert")).to_have_count(1)
    expect(page.locator(".attention")).to_contain_text(re.compile(r"thin.*Snoozed until .*patrol"))
    assert [(each["camera"], each["acknowledged"]["by"]) for each in api.get("/v1/alerts").json()] == [
        (MARKUP, "Desk 2")
    ]


def test_a_confirmation_keeps_the_picture_and_figure_on_show_though_the_camera_moves_on(visit, api, tmp_path):
    page = visit()
    tile(page, MARKUP).click()
    region, picture = (page.locator(f"#snapshot {part}").bounding_box() for part in (".region", "img"))
    assert (region["x"] - picture["x"]) / picture["width"] == pytest.approx(0.25, abs=0.01)
    press(page, "Confirm or correct\u2026")
    expect(page.get_by_label("As read: 60 m")).to_be_checked()
    show(api, MARKUP, 30)
    expect(page.locator("#snapshot")).to_contain_text("30 m")
    press(page, "Save")
    page.get_by_role("link", name="Corrections").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as ZIP").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(tmp_path)
    (label,) = read_labels(tmp_path).usable
    assert (label.camera, label.measured_m, label.path.read_bytes()) == (MARKUP, 60, road_jpeg(60, 60))


def test_the_chart_is_not_joined_over_a_gap_and_each_page_fits_a_phone(visit, api):
    watch(api, {"gap": 20})  # The archive remembers the other cameras from earlier tests.
    show(api, "gap", 200, age_s=3 * 3600)
    show(api, "gap", 200)
    page = visit(viewport={"width": 360, "height": 740})
    overflow = "document.documentElement.scrollWidth - innerWidth"
    page.locator(".tile").first.wait_for()
    assert page.evaluate(overflow) == 0
    page.locator(".alert").get_by_role("link", name="gap").click()
    expect(page.locator(".trace").first).to_have_attribute("d", re.compile(r"^(M[^M]+){2}$"))
    assert page.evaluate(overflow) == 0


def test_a_dropped_picture_is_graded_and_a_camera_is_added(visit, api):
    page = visit()
    dialog = page.get_by_role("dialog")
    tile(page, "thin").wait_for()
    files = """bytes => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "fog.jpg"));
        transfer.items.add(new File(["words"], "notes.txt"));
        return transfer;
    }"""
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(files, list(road_jpeg(60)))})
    metres = api.post("/v1/grade", content=road_jpeg(60)).json()["visibility_m"]
    expect(dialog.locator(".figure")).to_have_text(f"{metres} m")
    expect(dialog.locator(".graded .fault")).to_contain_text(re.compile("not a .*picture", re.IGNORECASE))
    press(dialog, "Close")
    press(page, "Add a camera")
    for label, text in {"Id": "new", "URL": "ftp://camera.example/a", "km": "7.5"}.items():
        dialog.get_by_label(label, exact=True).fill(text)
    press(dialog, "Add")
    expect(dialog).to_contain_text("must start with rtsp://")
    dialog.get_by_label("URL").fill("rtsp://camera.example/a")
    press(dialog, "Add")
    expect(tile(page, "new")).to_contain_text("Connecting")
    assert api.get("/v1/cameras/new").json()["km"] == 7.5


def test_the_read_key_is_told_that_it_cannot_act_and_can_be_exchanged_for_the_admin_key(visit):
    page = visit(login="kiosk:read-key@")
    expect(page.locator(".read-only")).to_contain_text("cannot acknowledge")
    expect(page.locator(".alert img")).to_have_count(2)
    expect(page.locator(".alert button:enabled")).to_have_count(0)
    page.get_by_role("link", name="Sign in").click()
    expect(page.locator(".alert button:enabled")).to_have_count(4)


def test_people_sign_in_are_offered_what_their_role_allows_and_notice_when_their_session_ends(
    visit, serve, tmp_path
):
    def enter(name, password=PASSWORD):
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(password)
        press(page, "Sign in")

    with serve(alerts=POLICY, api_key="another-key", data_dir=tmp_path) as other:
        add_users(other, **{MARKUP: "operator", "vi": "viewer"})
        page = visit("/#/camera/thin", url=str(other.base_url).rstrip("/"))
        enter(MARKUP, "not the password")
        expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
        enter(MARKUP)
        expect(page.locator("#caller")).to_have_text(f"{MARKUP}operatorSign out")
        expect(page.locator(".heading button[data-key]")).to_have_text(["Confirm or correct\u2026"])
        press(page, "Acknowledge")
        expect(page.get_by_label("Your name")).to_have_count(0)
        press(page.get_by_role("dialog"), "Acknowledge")
        expect(page.locator(".alert")).to_contain_text(f"Acknowledged by {MARKUP} at")
        press(page, "Sign out")
        enter("vi")
        expect(page.locator(".read-only")).to_contain_text("a viewer cannot")
        expect(page.locator(".alert")).to_have_count(2)
        expect(page.locator(".alert button")).to_have_count(0)
        other.service.archive.people.remove("vi", TESTER, None)
        expect_nothing_current(page, "You are not signed in")
        page.locator(".lost").get_by_role("link", name="Sign in").click()
        expect(page).to_have_title("Sign in to fogline")


def test_a_thousand_cameras_draw_only_the_tiles_in_view_and_can_all_be_reached(visit, api):
    watch(api, {f"k{number}": 100 + number for number in range(1000)})
    for number in range(100):
        show(api, f"k{number}", 200)
    page = visit()
    page.get_by_role("searchbox").scroll_into_view_if_needed()
    page.locator(".tile img").first.wait_for()
    assert page.locator(".tile img").count() < page.locator(".tile").count() < 100
    page.mouse.wheel(0, 1_000_000)
    expect(tile(page, "clear")).to_be_in_viewport()
    assert page.locator(".tile").count() < 100
    page.get_by_role("searchbox").press_sequentially("k999")
    expect(page.locator(".tile")).to_have_count(1)


def expect_nothing_current(page, why):
    expect(page.locator(".lost")).to_contain_text(why)
    expect(page).to_have_title(re.compile("NOT LIVE"))
    expect(page.locator("main [data-sight=clear]:not(i), .tile img, .alert button:enabled")).to_have_count(0)
    expect(page.locator(".alert .doubt")).to_have_count(2)
    assert not re.search(r"\d\+? m\b", " ".join(page.locator(".tile, .cell, .figure").all_inner_texts()))


def test_losing_redis_leaves_nothing_looking_current_until_it_is_back(visit, redis_server):
    page = visit()
    expect(tile(page, "clear")).to_contain_text("2000+ m")
    redis_server.kill()
    try:
        expect_nothing_current(page, "Redis is unavailable")
    finally:
        redis_server.start()
    expect(tile(page, "clear")).to_contain_text("2000+ m")
    expect(page.locator(".lost")).to_have_count(0)


def test_a_hung_service_is_noticed_and_so_is_a_dead_one(visit, redis_server, tmp_path):
    with Serve(tmp_path, workers=0, device="cpu", redis_url=redis_server.url) as serve:
        page = visit(url=serve.url)
        expect(tile(page, "clear")).to_contain_text("2000+ m")
        serve.process.suspend()
        try:
            expect_nothing_current(page, "did not answer")
        finally:
            serve.process.kill()
        expect_nothing_current(page, "cannot be reached")


def test_the_api_reference_needs_no_other_site(visit):
    expect(visit("/docs").locator(".opblock-summary-path[data-path='/v1/routes']")).to_be_visible()


def test_an_answer_may_last_longer_than_a_body_may_take_to_arrive(api, monkeypatch):
    monkeypatch.setattr("fogline.api.limits._UPLOAD_S", 0.1)
    with api.stream("GET", "/v1/events?readings=false") as response:
        time.sleep(0.3)
        show(api, "clear", 70)
        assert "event: alert" in response.iter_lines()
