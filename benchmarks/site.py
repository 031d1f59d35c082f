"""Time a running site at the size of the HiggsML challenge, through its real server.

`python -m benchmarks.site` uses SQLite, or the servers at DATABASE_URL and REDIS_URL.
"""

import json
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import pandas as pd
import psutil

from benchmarks.scoring import Case, higgs_case, medians, tau_case
from benchmarks.table import Row, print_rows
from benchmarks.visitor import Visitor
from tests.installation import Installation

TEAMS, SUBMISSIONS = 1785, 35_772
BOARD = "/api/v1/challenges/higgs/leaderboard?limit=5000"
BOARD_PAGE = "/c/higgs/leaderboard/"
TABS = ["", "evaluation/", "data/", "rules/", "team/", "submit/", "submissions/", "forum/"]
PANEL = ["", "submissions/", "teams/", "scoring/", "dashboard/", "log/", "people/"]

SIGN_IN = """
    import json
    from django.contrib.auth.models import User
    from django.db.models import Count
    from django.test import Client
    from challenge.models import Challenge
    from challenge.services.tokens import issue_token

    def keys(user):
        client = Client()
        client.force_login(user)
        return issue_token(user, "benchmark"), client.cookies["sessionid"].value

    Challenge.objects.update(daily_limit=1000)
    organiser = User.objects.create_user("organiser", is_staff=True)
    organiser.organised.set(Challenge.objects.all())
    players = User.objects.filter(memberships__challenge__slug="higgs")
    busiest = players.annotate(entries=Count("submissions")).order_by("-entries")[:50]
    print(json.dumps([keys(user) for user in [organiser, *busiest]]))
"""
FINISH_RESCORING = """
    from django.db.models.functions import Random
    from challenge.models import Evaluation
    scores = dict.fromkeys(["public", "private", "public_error", "private_error"], Random())
    Evaluation.objects.filter(status="queued").update(status="scored", **scores)
"""
DATABASE_SIZE = """
    from django.db import connection
    queries = {
        "postgresql": "SELECT pg_database_size(current_database())",
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
    }
    with connection.cursor() as cursor:
        print(cursor.execute(queries[connection.vendor]).fetchone()[0])
"""


class Bench:
    def __init__(self, site: Installation) -> None:
        self.site = site
        self.file = self._import(higgs_case())
        self._import(tau_case())
        self.content, self.uploads = self.file.read_bytes(), 0
        self._populate("higgs", TEAMS, SUBMISSIONS)
        self.organiser, *self.players = json.loads(site.python(SIGN_IN))
        self.read = medians(lambda: pd.read_csv(self.file), repeats=21)[0]
        self.server = site.serve()

    def rows(self) -> Iterator[Row]:
        yield "A read of the 550,000-row file", f"{self.read * 1e3:.0f} ms", ""
        for _ in range(4):  # Each worker loads the solution once.
            self._score_one()
        yield from self._storage()
        yield from self._upload_and_board()
        yield self._board_throughput()
        yield from self._pages()
        yield from self._rush()
        yield self._worker_memory()
        yield from self._rescoring()
        yield from self._ten_times()

    def _import(self, case: Case) -> Path:
        folder = self.site.folder / case.challenge.spec.slug
        folder.mkdir()
        (folder / "challenge.toml").write_text(case.challenge.spec.to_toml(), encoding="utf-8")
        case.solution.to_parquet(folder / "solution.parquet")
        case.submission.to_csv(folder / "submission.csv", index=False)
        self.site.manage("import_challenge", folder)
        return Path(folder / "submission.csv")

    def _populate(self, slug: str, teams: int, submissions: int) -> None:
        self.site.python(f"""
            from benchmarks.crowd import populate
            from challenge.models import Challenge
            populate(Challenge.objects.get(slug={slug!r}), {teams}, {submissions})
        """)

    def _visitor(self, keys: list[str]) -> Visitor:
        return Visitor(self.site.port, *keys)

    def _in_reads(self, seconds: float) -> str:
        return f"{seconds / self.read:.2f} reads ({seconds * 1e3:.0f} ms)"

    def _score_one(self) -> tuple[float, int]:
        player, start = self._visitor(self.players[0]), time.perf_counter()
        self.uploads += 1
        submission = player.upload("higgs", self.content, self.uploads)
        player.await_score(submission, pause=0.01)
        return time.perf_counter() - start, submission

    def _after_a_new_score(self, *paths: str) -> tuple[float, float]:
        """Medians of the time to a score, and of the first fetch of those paths after it."""
        player, times = self._visitor(self.players[0]), []
        for _ in range(9):
            times.append((self._score_one()[0], sum(map(player.time, paths))))
        return median(t for t, _ in times), median(t for _, t in times)

    def _storage(self) -> Iterator[Row]:
        newest = max(self.site.home.glob("files/submissions/*/*"), key=lambda p: p.stat().st_mtime)
        stored = newest.stat().st_size
        yield "An upload", f"{len(self.content) / 1e6:.1f} MB, stored in {stored / 1e6:.1f} MB", ""
        yield f"  {SUBMISSIONS:,} of them", f"{stored * SUBMISSIONS / 1e9:.0f} GB", ""
        yield "The database", f"{int(self.site.python(DATABASE_SIZE)) / 1e6:.0f} MB", ""

    def _upload_and_board(self) -> Iterator[Row]:
        upload, self.board_time = self._after_a_new_score(BOARD)
        _, self.page_time = self._after_a_new_score(BOARD_PAGE)
        yield (
            "Whole board, first after a new score",
            self._in_reads(self.board_time),
            "≤ 0.85 reads",
        )
        yield "Upload to visible score", self._in_reads(upload), "≤ 10 reads"

    def _board_throughput(self) -> Row:
        def fetch(_: int) -> None:
            stranger = Visitor(self.site.port)
            for _ in range(300):
                stranger.get(BOARD)

        start = time.perf_counter()
        with ThreadPoolExecutor(8) as clients:
            list(clients.map(fetch, range(8)))
        rate = 8 * 300 / (time.perf_counter() - start)
        return "Whole board, 8 clients", f"{rate:.0f} requests/s", "≥ 300"

    def _pages(self) -> Iterator[Row]:
        result = self._score_one()[1]
        own = [f"/c/higgs/{tab}" for tab in (*TABS, f"submissions/{result}/")]
        boards = [BOARD_PAGE + query for query in ("", "?page=30", "?q=17", "progress/")]
        panel = [f"/admin/c/higgs/{tab}" for tab in (*PANEL, f"submissions/{result}/")]
        for name, keys, paths in (
            ("participant", self.players[0], ["/", "/account/", *own, *boards]),
            ("organiser", self.organiser, ["/admin/", *panel]),
        ):
            visitor = self._visitor(keys)
            visitor.get(paths[0])
            times = {}
            for path in paths:  # A new score before each, so that no page comes from a cache.
                times[path] = median(self._score_one() and visitor.time(path) for _ in range(3))
            slowest = max(times, key=times.__getitem__)
            measured = f"{times[slowest] * 1e3:.0f} ms ({slowest})"
            yield f"Slowest {name}'s page", measured, "≤ 50 ms"
            yield f"  median of {len(times)} pages", f"{median(times.values()) * 1e3:.0f} ms", ""
        plots = [f"{panel[0]}submissions/{self._score_one()[1]}/plots/roc.svg" for _ in range(4)]
        first, *later = map(self._visitor(self.organiser).time, plots)
        yield (
            "A plot",
            f"{median(later) * 1e3:.0f} ms; the server's first, {first * 1e3:.0f} ms",
            "",
        )

    def _rush(self) -> Iterator[Row]:
        done = threading.Event()
        waits: list[float] = []

        def browse() -> None:
            reader = self._visitor(self.players[1])
            while not done.wait(0.1):
                waits.extend(map(reader.time, (BOARD_PAGE, "/c/higgs/", "/c/higgs/submissions/")))

        def send(number: int) -> int:
            sender = self._visitor(self.players[number % 50])
            return sender.upload("higgs", self.content, 1000 + number)

        start = time.perf_counter()
        with ThreadPoolExecutor(201) as clients:
            browsing = clients.submit(browse)
            try:
                submissions = list(clients.map(send, range(200)))
                organiser = self._visitor(self.organiser)
                for submission in sorted(submissions, reverse=True):
                    organiser.await_score(submission, pause=0.1)
                taken = time.perf_counter() - start
            finally:
                done.set()
            browsing.result()
        yield "Rush of 200 files from 50 teams", f"{taken:.1f} s", "≤ 45 s"
        yield "  pages, 95th percentile", f"{quantiles(waits, n=20)[-1] * 1e3:.0f} ms", "< 300 ms"

    def _worker_memory(self) -> Row:
        """Judge 500 stored files of each challenge again, and watch the largest worker."""
        self._populate("tau", 10, 500)
        self.site.python("""
            from challenge.models import Evaluation
            from challenge.services.leases import requeue
            for slug in ("higgs", "tau"):
                first = Evaluation.objects.filter(scoring__challenge__slug=slug).order_by("pk")
                requeue(Evaluation.objects.filter(pk__in=first.values("pk")[:500]))
        """)
        workers = [p for p in self.server.members() if "scoring" in p.cmdline()]
        before, sizes = self._judged(), []
        while (judged := self._judged() - before) < 990:
            sizes.append((judged, max(map(_megabytes, workers))))
            time.sleep(0.5)
        early, late = (max(mb for n, mb in sizes if low <= n < low + 150) for low in (550, 850))
        peak = max(mb for _, mb in sizes)
        measured = f"{peak:.0f} MB at most; {early:.0f} MB at 700 files, {late:.0f} MB at 1,000"
        return "A worker with both challenges", measured, "≤ 600 MB, steady"

    def _judged(self) -> int:
        return int(self.site.output.count("Judged submission"))

    def _rescoring(self) -> Iterator[Row]:
        call = """
            from challenge.models import Challenge
            from challenge.services import rescoring
            rescoring.{}(Challenge.objects.get(slug="higgs"), None)
        """
        self.site.python(call.format("propose"))
        time.sleep(5)
        before, start = self._judged(), time.perf_counter()
        time.sleep(10)
        rate = (self._judged() - before) / (time.perf_counter() - start)
        yield "Rescoring", f"{rate:.1f} files/s", "≥ 8"
        self.site.python(FINISH_RESCORING)
        time.sleep(1)
        first, again = map(self._visitor(self.organiser).time, ["/admin/c/higgs/scoring/2/"] * 2)
        yield (
            "  preview of its ranks",
            f"{first * 1e3:.0f} ms, then {again * 1e3:.0f} ms",
            "≤ 50 ms",
        )
        self.site.python(call.format("discard"))

    def _ten_times(self) -> Iterator[Row]:
        self.server.stop()
        self._populate("higgs", 9 * TEAMS, 9 * SUBMISSIONS)
        self.site.serve()
        _, page = self._after_a_new_score(BOARD_PAGE)
        _, board = self._after_a_new_score(*(f"{BOARD}&offset={n}" for n in range(0, 20_000, 5000)))
        for name, now, before, target in (
            ("Ten times the size: board page", page, self.page_time, "≤ 2 ×"),
            ("Ten times the size: whole board", board, self.board_time, "≤ 12 ×"),
        ):
            yield name, f"{now / before:.1f} × ({now * 1e3:.0f} ms)", target


def _megabytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 1e6)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch, Installation(scratch) as site:
        yield from Bench(site).rows()


if __name__ == "__main__":
    print_rows(measure())
