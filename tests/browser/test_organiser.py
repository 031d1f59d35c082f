"""An organiser's path through the panel of a real installation, from a zip to final standings."""

import shutil

from playwright.sync_api import expect

from tests.browser.chromium import new_page, send, serious_faults, sign_in
from tests.factories import SOLUTION, predictions, write_folder

PEOPLE = """
    from tests.factories import make_user
    make_user("organiser", is_staff=True), make_user("captain"), make_user("rival")
"""


def press(page, name):
    """Check the page for accessibility, then leave it by a button or a link."""
    assert serious_faults(page) == [], page.url
    controls = page.get_by_role("button", name=name, exact=True)
    with page.expect_navigation():
        controls.or_(page.get_by_role("link", name=name, exact=True)).first.click()


def confirm(page, step, promise):
    press(page, step)
    expect(page.locator("main")).to_contain_text(promise)
    press(page, step)


def compete(browser, site, username, content):
    page = sign_in(new_page(browser, site), username)
    page.goto("/c/tau/join/")
    page.get_by_role("checkbox").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Accept and join").click()
    send(page, "tau", content)
    expect(page.locator("main .badge.scored")).to_be_visible()
    return page


def expect_board(page, teams):
    page.goto("/c/tau/leaderboard/")
    expect(page.locator(".board tbody th")).to_contain_text(teams)


def test_from_a_zip_through_a_corrected_solution_to_final_standings(browser, site, tmp_path):
    # The organiser's mistake: the public and the private split have changed places.
    mistaken = SOLUTION.replace({"usage": {"public": "private", "private": "public"}})
    packed = shutil.make_archive(
        tmp_path / "tau", "zip", write_folder(tmp_path / "tau", table=mistaken)
    )
    SOLUTION.to_csv(corrected := tmp_path / "corrected solution.csv.gz", index=False)
    site.python(PEOPLE)
    site.serve()

    panel, complaints = sign_in(new_page(browser, site), "organiser"), []
    panel.on("console", lambda message: complaints.append(message.text))
    panel.on("pageerror", lambda error: complaints.append(error.message))
    main = panel.locator("main")
    press(panel, "Admin")
    press(panel, "New challenge")
    panel.get_by_label("Zip of the challenge folder").set_input_files(packed)
    press(panel, "Import and audit")
    expect(main).to_contain_text("Imported as a draft")

    press(panel, "Pages")
    press(panel, "overview")
    panel.get_by_label("Text").fill("Find **three muons**.")
    expect(panel.locator("#rendered strong")).to_have_text("three muons")
    press(panel, "Save the page")
    press(panel, "Settings")
    panel.get_by_label("Prizes").fill("A talk\nA poster")
    panel.get_by_label("Closes (UTC)").fill("2099-06-30T23:59")
    press(panel, "Save the settings")
    press(panel, "Save the settings")
    expect(main).to_contain_text("Nothing had changed")
    press(panel, "Overview")
    confirm(panel, "Open the challenge", "anyone with an account can join")

    captain = compete(browser, site, "captain", predictions(2, private_skill=0.5))
    compete(browser, site, "rival", predictions(1, private_skill=2))
    expect_board(captain, ["rival", "captain"])
    press(panel, "Dashboard")
    expect(main).to_contain_text("2 scored")
    expect(main).not_to_contain_text("No scoring worker")
    press(panel, "Submissions")
    panel.locator("#action-toggle").check()
    expect(panel.locator(".action-select:checked")).to_have_count(2)
    press(panel, "1")
    expect(panel.get_by_alt_text("ROC curve")).to_be_visible()

    press(panel, "Scoring")
    panel.get_by_label("Corrected solution").set_input_files(corrected)
    panel.get_by_label("Reason").fill("The splits were swapped")
    press(panel, "Start rescoring")
    expect(main).to_contain_text("2 of 2 teams would change rank")
    expect(main.get_by_role("rowheader")).to_have_text(["captain", "rival"])
    expect_board(captain, ["rival", "captain"])
    press(panel, "Switch to version 2")
    expect_board(captain, ["captain", "rival"])

    press(panel, "Overview")
    confirm(panel, "Close now", "Private scores stay hidden")
    confirm(panel, "Unblind", "Unblinding cannot be undone")
    confirm(panel, "Finalise the standings", "Still owing a write-up: rival; captain.")
    expect_board(captain, ["rival", "captain"])
    expect(captain.locator("header .badge")).to_have_text("Final results")

    press(panel, "Log")
    expect(panel.locator("td.field-act")).to_contain_text(
        [
            "Finalised the standings",
            "Unblinded the private scores",
            "Closed the challenge",
            "Switched from scoring 1 to 2",
            "Proposed scoring 2 (another solution)",
            "Opened the challenge",
            "prizes from none to “A talk”, “A poster”",
            "Edited the page overview",
            "Imported the challenge",
        ]
    )
    assert complaints == []
