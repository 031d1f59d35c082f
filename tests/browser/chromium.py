"""Chromium, and what a person does with it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.installation import PATIENCE, ROOT

AXE = ROOT / ".tools/node_modules/axe-core/axe.min.js"
PASSWORD = "three-muons-in-a-jet"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
)


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "These tests need chromium on the PATH."
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


def new_page(browser, site, **options):
    """A page with cookies of its own."""
    context = browser.new_context(**{"base_url": site.url, "viewport": DESKTOP} | options)
    context.set_default_timeout(PATIENCE * 1000)
    return context.new_page()


def sign_in(page, username):
    page.goto("/accounts/login/")
    page.fill("[name=login]", username)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def send(page, slug, content, name="predictions.csv", **fields):
    page.goto(f"/c/{slug}/submit/")
    page.set_input_files("[name=file]", {"name": name, "mimeType": "text/csv", "buffer": content})
    for field, text in fields.items():
        page.fill(f"[name={field}]", text)
    page.get_by_role("button", name="Upload and score").click()


def serious_faults(page):
    """What axe-core finds, as (rule, element) pairs."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
    return [
        (violation["id"], node["html"][:120])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
