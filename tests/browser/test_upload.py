"""The upload form, with its script and without."""

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import new_page, send, sign_in
from tests.factories import predictions

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.fixture
def site(site):
    site.python("""
        from pathlib import Path
        from tests import factories
        factories.make_participant(factories.make_challenge(Path.cwd()), "captain")
    """)
    site.serve()
    return site


def test_uploading_works_without_javascript(browser, site):
    page = sign_in(new_page(browser, site, java_script_enabled=False), "captain")
    send(page, "tau", predictions(), thresholds="half", description="First try")
    expect(page.locator("#refusal")).to_contain_text("is not a number")
    expect(page.get_by_label("Description")).to_have_value("First try")

    send(page, "tau", predictions(), thresholds="0.5")
    expect(page.locator("#verdict")).to_contain_text("On the board in 1st place")


def test_a_dropped_file_stays_chosen_after_a_refusal(browser, site):
    page = sign_in(new_page(browser, site, timezone_id="Asia/Tokyo"), "captain")
    page.goto("/c/tau/submit/")
    expect(page.get_by_text("Slots return")).to_contain_text("09:00 GMT+9")
    page.evaluate(DROP, predictions().decode())
    page.get_by_label("Thresholds").fill("half")
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#refusal")).to_contain_text("is not a number")

    page.get_by_label("Thresholds").fill("0.5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="dropped.csv")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text("On the board in 1st place")
