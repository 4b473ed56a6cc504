"""The live page on a bad network, and with a microphone that stalls."""

import re

import numpy as np
import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests import browser, needs, sounds
from tests.installation import Installation

pytestmark = pytest.mark.slow

# `network` is up, down (sockets close) or dead (they stay open, and nothing passes).
TAMPERING = """
Object.assign(window, { network: "up", sockets: [], captured: 0 });
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    sockets.push(this);
    this.addEventListener("open", () => network === "down" && this.close());
    this.addEventListener("message", (event) => network === "up" || event.stopImmediatePropagation());
  }
  send(data) { if (network === "up") super.send(data); }
};
window.AudioWorkletNode = class extends AudioWorkletNode {
  constructor(context, ...rest) {
    super(context, ...rest);
    window.context = context;
    this.port.addEventListener("message", () => {
      const started = document.querySelector("#live").dataset.state !== "starting";
      if (started && this.port.onmessage) captured += 0.1;
    });
  }
};
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wanted) => (window.stream = await open(wanted));
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, starter):
    needs.chromium()
    home = tmp_path_factory.mktemp("live") / "home"
    with Installation(home, encoders=settings.HOME / "pretrained") as site:
        yield site.make_owner().serve("--no-workers")


@pytest.fixture
def page(site, acted, tmp_path):
    talk = sounds.write(tmp_path / "talk.wav", np.concatenate([acted("angry"), acted("sad")]))
    with browser.open_page(site, talk, expected=["WebSocket"], bypass_csp=True) as page:
        page.set_default_timeout(120_000)
        browser.sign_in(page)
        page.add_init_script(TAMPERING)
        browser.listen(page, "starter")
        yield page


def let_pass(page, seconds):
    page.wait_for_function(f"captured > {page.evaluate('captured') + seconds}")


def test_speech_during_a_reconnection_is_stored_at_its_true_time(site, page):
    let_pass(page, 2)
    page.evaluate("network = 'down'; sockets.at(-1).close()")
    let_pass(page, 6)
    page.evaluate("network = 'up'")
    expect(page.locator("#status")).to_contain_text("Listening", timeout=120_000)
    page.get_by_role("button", name="Stop").click()
    link = page.get_by_role("link", name="open it").get_attribute("href")
    saved = site.api(f"recordings/{re.findall('[0-9]+', link)[-1]}")
    assert saved["seconds"] == pytest.approx(page.evaluate("captured"), abs=1)
    assert any(2 < segment["start"] < 8 for segment in saved["segments"])
    expect(page.locator("#log li[data-emotion]")).to_have_count(len(saved["segments"]))


def set_muted(page, muted):
    """Only the system can mute a track, so this does to the track what the system would."""
    page.evaluate(
        """muted => {
          const [track] = stream.getAudioTracks();
          Object.defineProperty(track, "muted", { value: muted, configurable: true });
          track.dispatchEvent(new Event(muted ? "mute" : "unmute"));
        }""",
        muted,
    )


def test_a_stalled_or_muted_microphone_and_a_dead_network_are_noticed(page):
    page.evaluate("context.suspend()")
    expect(page.locator("#log")).to_contain_text("No sound came from the microphone")
    set_muted(page, True)
    expect(page.locator("#status")).to_contain_text("muted")
    set_muted(page, False)
    expect(page.locator("#status")).to_contain_text("Listening")
    page.evaluate("network = 'dead'")
    expect(page.locator("#status")).to_contain_text("Reconnecting", timeout=120_000)
    page.get_by_role("button", name="Stop").click()
    assert page.evaluate("stream.getTracks().map(track => track.readyState)") == ["ended"]
    page.evaluate("network = 'down'; sockets.at(-1).close()")
    expect(page.locator("#status")).to_contain_text("may be missing", timeout=120_000)


def test_ctrl_c_keeps_every_sentence_that_was_shown_and_a_viewer_is_told_of_no_saving(site, page):
    logged = page.locator("#log li[data-emotion]")
    logged.first.wait_for()
    site.interrupt()
    shown = logged.evaluate_all("rows => rows.map(row => Number(row.dataset.start))")
    stored = site.python(
        "from apps.analysis.models import Recording\n"
        "from apps.teams.models import Membership, Role\n"
        "print(*Recording.objects.first().segment_set.values_list('start', flat=True))\n"
        "Membership.objects.update(role=Role.VIEWER)"
    )
    assert set(shown) <= set(map(float, stored.split()))
    page.get_by_role("button", name="Stop").click()
    site.serve("--no-workers")
    page.goto("/")
    browser.listen(page, "starter")
    expect(page.locator("#status")).to_contain_text("nothing is saved")
    assert "Traceback" not in site.log.read_text()
