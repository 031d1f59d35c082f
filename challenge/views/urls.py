"""The addresses of a challenge's own pages, under /c/SLUG/."""

from django.urls import path

from challenge.views import boards, data, overview, reports, submissions, teams, upload

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("pages/<path:name>/", overview.extra_page, name="page"),
    path("evaluation/", overview.evaluation, name="evaluation"),
    path("end-preview/", overview.end_preview, name="end_preview"),
    path("data/", data.data, name="data"),
    path("files/<path:name>", data.download, name="data_file"),
    path("data/report/", reports.data_report, name="data_report"),
    path("data/report/<int:section>.svg", reports.data_figure, name="data_figure"),
    path("baselines/<slug:name>/", reports.baseline, name="baseline"),
    path(
        "baselines/<slug:name>/<int:section>.svg", reports.baseline_figure, name="baseline_figure"
    ),
    path("rules/", teams.rules, name="rules"),
    path("join/", teams.join, name="join"),
    path("team/", teams.team, name="team"),
    path("team/rename/", teams.rename, name="team_rename"),
    path("team/invite/", teams.invite, name="team_invite"),
    path("team/merge/", teams.propose_merge, name="team_merge"),
    path("team/leave/", teams.leave, name="team_leave"),
    path("team/invitations/<int:pk>/accept/", teams.accept, name="invitation_accept"),
    path("team/invitations/<int:pk>/dismiss/", teams.dismiss, name="invitation_dismiss"),
    path("submit/", upload.submit, name="submit"),
    path("submissions/", submissions.history, name="submissions"),
    path("submissions/final/", submissions.choose_final, name="final_entries"),
    path("submissions/<int:pk>/", submissions.result, name="submission"),
    path("submissions/<int:pk>/file", submissions.download, name="submission_file"),
    path("submissions/<int:pk>/<slug:name>.svg", submissions.plot, name="submission_plot"),
    path("leaderboard/", boards.leaderboard, name="leaderboard"),
    path("leaderboard/progress/", boards.progress, name="progress"),
    path("leaderboard.csv", boards.export, name="leaderboard_csv"),
]
