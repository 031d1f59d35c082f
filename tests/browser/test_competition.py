"""A whole competition, played through the pages of a real installation."""

import re

from playwright.sync_api import expect

from tests.browser.chromium import PASSWORD, new_page, send
from tests.factories import INVALID, predictions, write_folder
from tests.installation import eventually


def sign_up_and_join(browser, site, username, team_name):
    page = new_page(browser, site)
    page.goto("/c/tau/")
    page.get_by_role("link", name="Sign up").click()
    printed = len(site.output)
    page.fill("[name=username]", username)
    page.fill("[name=email]", f"{username}@example.org")
    page.fill("[name=password1]", PASSWORD)
    page.press("[name=password1]", "Enter")
    page.goto(
        eventually(lambda: re.search(r"http\S+/confirm-email/\S+/", site.output[printed:]))[0]
    )
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()

    page.goto("/c/tau/")
    page.get_by_role("link", name="Join the challenge").click()
    page.get_by_label("Team name").fill(team_name)
    page.get_by_label("accept them").check()
    page.get_by_role("button", name="Accept and join").click()
    expect(page.get_by_role("link", name="sample_submission.csv")).to_be_visible()
    return page


def expect_verdict(page, text):
    expect(page.locator("#verdict")).to_contain_text(text)


def as_organiser(site, act):
    site.python(f"""
        from challenge.models import Challenge
        from challenge.services import lifecycle
        lifecycle.{act}(Challenge.objects.get(), None)
    """)


def test_a_competition_from_sign_up_to_write_up(browser, site, tmp_path):
    site.manage("import_challenge", write_folder(tmp_path / "tau", final_selections=1))
    site.serve()
    captain = sign_up_and_join(browser, site, "captain", "Gradient descent")
    mate = sign_up_and_join(browser, site, "mate", "Early stopping")
    rival = sign_up_and_join(browser, site, "rival", "Look elsewhere")
    watcher = new_page(browser, site)
    watcher.goto("/c/tau/leaderboard/")
    expect(watcher.get_by_text("Nobody is on the board yet")).to_be_visible()

    send(captain, "tau", INVALID)
    expect_verdict(captain, "could not be scored")
    send(captain, "tau", predictions(cheat="mass"))
    expect_verdict(captain, "Rejected")
    expect(captain.locator("#correlation")).to_contain_text("Failed")
    expect(captain.locator("#verdict data")).to_have_count(0)
    send(captain, "tau", predictions(1.5, private_skill=0.3), "overfitted.csv")
    expect_verdict(captain, "On the board in 1st place")
    send(mate, "tau", predictions(1.0, private_skill=2.5), "robust.csv")
    expect_verdict(mate, "On the board in 2nd place")
    send(rival, "tau", predictions(2.2, private_skill=1.2))
    expect_verdict(rival, "On the board in 1st place")

    captain.goto("/c/tau/team/")
    captain.get_by_label("The other team's name").fill("early stopping")
    captain.get_by_role("button", name="Propose a merge").click()
    expect(captain.get_by_text("asked to merge")).to_be_visible()
    mate.goto("/c/tau/")
    mate.get_by_role("link", name="Answer on your team page").click()
    mate.get_by_role("button", name="Accept").click()
    expect(mate.get_by_text("You are now in the team Gradient descent")).to_be_visible()
    mate.goto("/c/tau/submit/")
    expect(mate.get_by_text("2 of 5")).to_be_visible()
    # The watcher has not reloaded.
    expect(watcher.locator(".board .team")).to_have_text(["Look elsewhere", "Gradient descent"])
    watcher.get_by_label("Find a team").fill("gradient")
    expect(watcher.locator(".board tbody .rank")).to_have_text(["2"])

    # Left to the public scores, the overfitted file would count and the team would lose.
    captain.goto("/c/tau/submissions/")
    expect(captain.locator(".finals")).to_contain_text("overfitted.csv")
    captain.get_by_role("row", name="robust.csv").get_by_role("button", name="Choose").click()
    expect(captain.locator(".finals li")).to_have_text([re.compile(r"robust.csv[\s\S]*Chosen")])

    as_organiser(site, "close")
    rival.goto("/c/tau/submit/")
    expect(rival.get_by_text("The challenge has closed")).to_be_visible()
    as_organiser(site, "unblind")

    captain.goto("/c/tau/team/")
    captain.get_by_role("link", name="Your write-up").click()
    captain.fill("[name=title]", "Trusting the validation set")
    captain.fill("[name=text]", "We kept the model with the best $\\sqrt{s}$ out of fold.")
    captain.fill("[name=code_url]", "https://example.org/code")
    captain.get_by_role("button", name="Publish").click()
    expect(captain.get_by_role("heading", name="Trusting the validation set")).to_be_visible()

    send(rival, "tau", predictions(3.0), "late.csv")
    expect_verdict(rival, "A late submission takes no rank")
    expect_verdict(rival, "Private ABMS")

    watcher.goto("/c/tau/leaderboard/")
    expect(watcher.get_by_role("heading", name="Provisional standings")).to_be_visible()
    expect(watcher.locator(".board .team")).to_have_text(["Gradient descent", "Look elsewhere"])
    expect(watcher.locator(".board tbody .move")).to_contain_text(["up 1", "down 1"])
    watcher.get_by_role("link", name="Write-up", exact=True).click()
    expect(watcher.locator("main math")).to_have_count(1)
