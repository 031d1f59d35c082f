"""Every kind of page that a stranger or a participant can reach by links, before and after the end.

Each is checked in light on a desktop, and in dark on a phone.
"""

import re

from tests.browser.chromium import DESKTOP, PHONE, new_page, serious_faults, sign_in

CHALLENGE = "/c/tau23mu/"
LINKS = """[...document.querySelectorAll("a[href]:not([download], .plot)")]
    .filter(link => link.origin === location.origin).map(link => link.pathname)"""
# The API's reference is Swagger UI's page, and a file is not a page.
NOT_OURS = ("/api/", "/account/export/")


class Tour:
    def __init__(self, page):
        self.page, self.faults, self.kinds = page, [], set()
        # Chromium reports each violation of the Content-Security-Policy on the console.
        page.on("console", lambda line: line.type == "error" and self.note(line.text))
        page.on("pageerror", lambda error: self.note(error.message))

    def note(self, fault):
        self.faults.append((self.page.url, fault))

    def check(self, path):
        self.page.goto(path, wait_until="networkidle" if "leaderboard" in path else "load")
        for scheme, viewport in (("light", DESKTOP), ("dark", PHONE)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size(viewport)
            for fault in serious_faults(self.page):
                self.note((scheme, *fault))
        if self.page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            self.note("scrolls sideways")

    def follow_links(self, path):
        """Check one page of each kind; addresses that differ only in numbers are of one kind."""
        kind = re.sub(r"/\d+/", "/N/", path)
        if kind in self.kinds or path.startswith(NOT_OURS):
            return
        self.kinds.add(kind)
        self.check(path)
        for link in self.page.evaluate(LINKS):
            self.follow_links(link)


def test_no_page_has_a_serious_fault(browser, site):
    site.python("from tests.browser.stage import stage; stage(scale=0.02, rounds=2)")
    site.python("""
        from challenge.models import Challenge
        challenge = Challenge.objects.get()
        challenge.teams.filter(name="Three muons").update(name="W" * 60)
        challenge.topics.create(title="Welcome").posts.create(text="Mind $b_0$.\\n\\n    code")
    """)
    site.serve()
    tour = Tour(new_page(browser, site))
    for path in ("/", "/accounts/login/", "/accounts/signup/", f"{CHALLENGE}data/"):
        tour.check(path)

    sign_in(tour.page, "captain")
    tour.follow_links("/")
    reached = {kind.removeprefix(CHALLENGE) for kind in tour.kinds}
    assert reached >= {
        "team/",
        "submit/",
        "data/report/",
        "baselines/ada/",
        "forum/N/",
        "/account/",
    }
    tour.check(f"{CHALLENGE}leaderboard/progress/")
    tour.page.goto(f"{CHALLENGE}submissions/")
    results = tour.page.locator(".history th a").evaluate_all("all => all.map(a => a.href)")
    for invalid_rejected_or_scored in results[:3]:
        tour.check(invalid_rejected_or_scored)

    site.python("""
        from challenge.models import Challenge
        from tests import factories
        factories.unblind(Challenge.objects.get())
    """)
    for path in ("leaderboard/", "submissions/", "write-ups/", "write-ups/edit/"):
        tour.check(CHALLENGE + path)
    tour.check(results[2])

    tour.page.context.clear_cookies()
    sign_in(tour.page, "newcomer")
    tour.check(f"{CHALLENGE}join/")
    assert tour.faults == []

    tour.check("/no-such-page/")
    assert [fault for _, fault in tour.faults if "status of 404" not in fault] == []
