"""A conversation's page in a browser: lanes, curves, and corrections on a bad network."""

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests import browser, needs
from tests.installation import Installation

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory, starter):
    needs.chromium()
    home = tmp_path_factory.mktemp("talk") / "home"
    with Installation(home, encoders=settings.HOME / "pretrained") as site:
        site.make_owner().run("analyze", needs.data("audio/awkward/quick-turns.flac"))
        yield site.serve("--no-workers")


@pytest.fixture
def page(site):
    with browser.open_page(site, expected=["ERR_INTERNET_DISCONNECTED"]) as page:
        browser.sign_in(page)
        page.goto("/t/1/recordings/1/")
        expect(page.get_by_label("Your label")).to_be_visible()
        yield page


def test_a_speaker_plays_alone_and_the_point_follows_on_the_plane(page):
    expect(page.locator("#curves")).to_be_visible()
    calm = page.locator("#plane figcaption").inner_text()
    page.get_by_role("button", name="Play only Speaker 2").click()
    times = page.locator("#player").evaluate(
        """player => new Promise((done) => {
          const times = [];
          player.addEventListener("timeupdate", () => times.push(player.currentTime));
          player.addEventListener("pause", () => done(times));
        })"""
    )
    assert 1.6 < min(times) < 3.3 < 5 < max(times)
    assert not [time for time in times if 3.9 < time < 4.9]
    assert page.locator("#plane figcaption").inner_text() != calm


def test_the_last_label_wins_on_a_slow_link_and_a_failure_is_plain(page):
    label, held = page.get_by_label("Your label"), []
    page.route("**/segments/*/", lambda route: held.append(route))
    for _ in range(5):
        label.press("ArrowDown")
    fifth = label.locator("option").nth(5).get_attribute("value")
    held[0].continue_()
    page.unroute("**/segments/*/")
    expect(page.locator("#corrected")).to_contain_text("Saved")
    page.reload()
    expect(label).to_have_value(fifth)

    page.context.set_offline(True)
    label.press("ArrowUp")
    expect(page.locator("#corrected")).to_contain_text("Not saved")
    expect(label).to_have_value(fifth)


def test_a_long_name_leaves_the_other_columns_in_view_and_dates_are_local(site):
    with browser.open_page(site, timezone_id="Asia/Kathmandu", locale="en-GB") as page:
        browser.sign_in(page)
        page.goto("/t/1/recordings/1/")
        page.get_by_role("button", name="Rename").click()
        page.locator("#name").fill("x" * 400)
        page.get_by_role("button", name="Save the name", exact=True).click()
        browser.go(page, "Recordings")
        expect(page.locator("tbody td").last).to_be_in_viewport(ratio=1)
        shown = page.locator("tbody time")
        minute = int(shown.get_attribute("datetime")[14:16])
        expect(shown).to_contain_text(f":{(minute + 45) % 60:02}")
