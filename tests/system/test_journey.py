"""A newcomer's first hour, in Chromium, against the server that the README's command starts."""

import re
from pathlib import Path

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from tests import browser, needs, sounds
from tests.installation import wait_for

pytestmark = pytest.mark.slow

SPOKEN = ["angry", "sad", "happy"]


def test_from_the_first_account_to_the_microphone(install, starter, acted, tmp_path):
    needs.chromium()
    root = needs.data("corpora/ravdess")
    corpus = sounds.zipped(
        tmp_path / "ravdess.zip", root.glob("Actor_0[5-8]/03-01-0[345]-02-*"), root
    )
    microphone = sounds.write(
        tmp_path / "mic.wav", np.concatenate([sounds.silence(1), *map(acted, SPOKEN)])
    )
    site = install().serve()
    with browser.open_page(site, microphone) as page:
        browser.make_first_account(page, site)
        browser.upload_corpus(page, corpus, "ravdess")
        expect(page.locator(".speakers .bars .point")).to_have_count(12, timeout=120_000)

        for recipe, settings in (("whisper", {}), ("cnn1d", {"epochs": 2, "patience": 1})):
            browser.train(page, recipe, folds=2, **settings)
            expect(page.locator(".confusion .heatmaplayer image")).to_be_visible(timeout=300_000)
        expect(page.locator(".curves .scatterlayer .trace")).to_have_count(10)
        page.locator(".confusion .nsewdrag").click(position={"x": 10, "y": 10})
        expect(page.locator("[data-clips]")).to_contain_text("happy heard as happy")
        browser.go(page, "Results")
        expect(page.locator(".scores tbody tr")).to_have_text(
            [re.compile(f"^{r}.*48 clips", re.S) for r in ("cnn1d", "whisper")], use_inner_text=True
        )

        browser.listen(page, "whisper")
        expect(page.locator("#log li").nth(2)).to_be_attached()
        page.get_by_role("button", name="Stop").click()
        page.get_by_role("link", name="open it").wait_for()
        # The fake microphone plays in a loop, and may be part of the way through when listening starts.
        assert set(browser.heard(page)) == set(SPOKEN)
        page.get_by_role("link", name="open it").click()
        expect(page.locator("#bars .bar")).to_have_count(3)

        browser.listen(page, "cnn1d")
        expect(page.locator("#log li").first).to_be_attached()
        page.goto("/api/docs")
        expect(page.get_by_text("/api/predict")).to_be_visible()

    libraries = Path(f"/proc/{site.server.pid}/maps").read_text()
    assert "onnxruntime" in libraries
    assert "tensorflow" not in libraries
    family = site.interrupt()
    assert len(family) >= 2
    wait_for(
        lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), 20
    )
    assert "Traceback" not in site.log.read_text()
