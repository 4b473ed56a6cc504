"""What only a browser can show."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import browser, needs, sounds

pytestmark = pytest.mark.slow


@pytest.fixture
def site(install):
    needs.chromium()
    return install().make_owner().serve()


def test_a_refused_or_unavailable_microphone_is_explained(site):
    with browser.open_page(site, allowed=False) as page:
        browser.sign_in(page)
        browser.go(page, "Live")
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#status")).to_contain_text("The microphone was refused. Allow it")
        page.add_init_script(
            "navigator.mediaDevices.getUserMedia = "
            "() => Promise.reject(new DOMException('', 'NotFoundError'))"
        )
        page.reload()
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#status")).to_contain_text("No microphone was found")
        page.add_init_script("Object.defineProperty(window, 'isSecureContext', {value: false})")
        page.reload()
        expect(page.locator("#status")).to_contain_text("only to HTTPS pages and to localhost")
        browser.go(page, "Recordings")
        expect(page.get_by_text("No recording yet")).to_be_visible()


def test_the_live_page_outlasts_a_server_restart_and_a_recording_plays(
    site, starter, acted, tmp_path
):
    talk = sounds.write(tmp_path / "talk.wav", np.concatenate([acted("angry"), acted("disgust")]))
    with browser.open_page(site, talk, expected=["WebSocket connection"]) as page:
        browser.sign_in(page)
        browser.listen(page, "starter")
        expect(page.locator("#log li").nth(1)).to_be_attached()
        site.server.kill()
        expect(page.locator("#status")).to_contain_text("Reconnecting")
        before = len(browser.heard(page))
        site.serve()
        expect(page.locator("#log li").nth(before)).to_be_attached()
        browser.go(page, "Recordings")
        expect(page.locator("tbody tr")).to_have_count(1)

        browser.choose_files(page, talk)
        page.get_by_role("button", name="Analyse").click()
        expect(page.locator("#now")).to_contain_text("angry", timeout=90_000)
        page.get_by_role("button", name="Zoom in").click()
        page.locator("#ribbon").press("ArrowRight")
        expect(page.locator("#now")).to_contain_text("disgust")
        expect(page.locator("#player")).to_have_js_property("paused", False)
        assert page.locator("#player").evaluate("player => player.currentTime") > 4
        page.get_by_label("Your label").select_option("calm")
        expect(page.locator("#corrected")).to_contain_text("1 labelled")


def test_a_folder_with_odd_names_is_mapped_and_its_text_stays_text(site, tmp_path):
    for n in range(8):
        sounds.write(
            tmp_path / f"mine/<i>{n // 2}_{'xy'[n % 2]}.wav", sounds.hum(110 * (1 + n % 2), seed=n)
        )
    odd = "<b>50%_a&b</b>"
    with browser.open_page(site) as page:
        browser.sign_in(page)
        browser.preview_corpus(page, tmp_path / "mine", "<script>alert(1)</script>")
        page.get_by_label("Emotion", exact=True).select_option("part 2", timeout=90_000)
        page.get_by_label("Speaker").select_option("part 1")
        page.get_by_label("What x means").fill(odd)
        page.get_by_role("button", name="Import").click()
        expect(page.locator(".speakers .legendtext")).to_have_text([odd, "y"], timeout=90_000)
        expect(page.locator(".speakers .xtick").first).to_have_text("<i>0")
        browser.train(page, "tree", folds=2)
        names = page.locator(".confusion .ytick").filter(has_text=re.compile("."))
        expect(names).to_have_text([odd, "y"], timeout=120_000)
        page.locator(".confusion").hover()
        with page.expect_download() as saved:
            page.locator('.confusion [data-title="Save as SVG"]').click()
        assert saved.value.path().read_text().startswith("<svg")


def test_an_interrupted_upload_resumes(site, tmp_path):
    root = tmp_path / "corpus"
    for n, emotion in enumerate(["sad", "happy"]):
        sounds.write(root / emotion / "a.wav", sounds.hum(seconds=200, seed=n))
    archive, offsets = sounds.zipped(tmp_path / "big.zip", root.rglob("*"), root), []
    with browser.open_page(site, expected=["ERR_FAILED"]) as page:
        browser.sign_in(page)
        page.route("**/*offset=8388608", lambda route: route.abort())
        with page.expect_request("**/*offset=8388608"):
            browser.preview_corpus(page, archive, "big")
        page.reload()
        page.unroute_all()
        page.on(
            "request",
            lambda request: (
                request.method == "PUT" and offsets.append(request.url.rpartition("=")[2])
            ),
        )
        browser.upload_corpus(page, archive, "big")
        expect(page.get_by_text("Emotions by speaker")).to_be_visible(timeout=90_000)
    assert offsets == ["8388608"]


def test_the_systems_dark_theme_outlasts_a_visit_to_the_administration(site):
    with browser.open_page(site, color_scheme="dark") as page:
        browser.sign_in(page)
        page.goto("/admin/")
        assert page.evaluate("localStorage.theme") == "auto"
        page.goto("/")
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
