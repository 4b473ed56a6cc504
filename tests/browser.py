"""Driving Chromium as a user would, with a file for a microphone."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests import needs

PASSWORD = "correct horse"
expect.set_options(timeout=30_000)


@contextmanager
def open_page(site, microphone=None, *, allowed=True, expected=(), **context):
    """A page that fails the test on any console error, and on any request that leaves the site."""
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--use-fake-device-for-media-stream",
    ]
    flags.append(
        "--use-fake-ui-for-media-stream" if allowed else "--use-fake-ui-for-media-stream=deny"
    )
    if microphone:
        flags.append(f"--use-file-for-fake-audio-capture={microphone}")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs.chromium(), args=flags)
        page = browser.new_page(
            base_url=site.url, **{"viewport": {"width": 1440, "height": 900}} | context
        )
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "request",
            lambda r: r.url.startswith((site.url, "blob:", "data:")) or faults.append(r.url),
        )
        page.on(
            "dialog",
            lambda dialog: (
                faults.append(dialog.message) if dialog.type == "alert" else dialog.accept()
            ),
        )
        yield page
        browser.close()
    unexpected = [fault for fault in faults if not any(text in fault for text in expected)]
    assert not unexpected, unexpected


def make_first_account(page, site):
    page.goto(site.welcome_link)
    page.get_by_label("Username").fill("owner")
    page.locator("#id_password1").fill(PASSWORD)
    page.locator("#id_password2").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()


def sign_in(page):
    page.goto("/")
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("navigation", name="Sections")).to_be_visible()


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()


def choose_files(page, paths, *, folder=False):
    page.locator("form[data-ready] input[type=file]").nth(int(folder)).set_input_files(paths)


def preview_corpus(page, path, name):
    page.goto("/t/1/corpora/new/")
    choose_files(page, path, folder=path.is_dir())
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Upload and preview").click()


def upload_corpus(page, path, name):
    preview_corpus(page, path, name)
    page.get_by_role("button", name="Import", exact=True).click(timeout=120_000)


def train(page, recipe, *, cpu_preset=False, **settings):
    go(page, "Runs")
    page.get_by_role("link", name="Train a model").click()
    page.get_by_role("button", name=recipe, exact=True).click()
    if cpu_preset:
        page.get_by_role("button", name="CPU preset").click()
    for name, value in settings.items():
        page.locator(f"#id_{name}").fill(str(value))
    page.get_by_role("button", name="Start training").click()


def listen(page, model):
    go(page, "Live")
    page.get_by_label("Model").select_option(model)
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#status")).to_contain_text("Listening", timeout=300_000)


def heard(page):
    """The emotions in the live log, oldest first."""
    return page.locator("#log li").evaluate_all(
        "rows => rows.map(row => row.dataset.emotion).reverse()"
    )
