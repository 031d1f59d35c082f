from django.urls import include, path

from challenge.views import account, forum, write_ups

_forum = [
    path("", forum.topics, name="forum"),
    path("new/", forum.new_topic, name="new_topic"),
    path("<int:topic_id>/", forum.thread, name="topic"),
    path("<int:topic_id>/moderate/", forum.moderate_topic, name="moderate_topic"),
    path("posts/<int:post_id>/edit/", forum.edit_post, name="edit_post"),
    path("posts/<int:post_id>/erase/", forum.erase_post, name="erase_post"),
    path("posts/<int:post_id>/moderate/", forum.moderate_post, name="moderate_post"),
]

_write_ups = [
    path("", write_ups.listing, name="write_ups"),
    path("edit/", write_ups.edit, name="write_up_edit"),
    path("<int:team_id>/", write_ups.read, name="write_up"),
    path("<int:team_id>/archive/", write_ups.download_archive, name="write_up_archive"),
    path("<int:team_id>/moderate/", write_ups.moderate_write_up, name="moderate_write_up"),
]

urlpatterns = [
    path("account/", account.account, name="account"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke, name="revoke_token"),
    path("account/export/", account.export, name="export_account"),
    path("account/delete/", account.delete, name="delete_account"),
    path("c/<slug:slug>/forum/", include(_forum)),
    path("c/<slug:slug>/write-ups/", include(_write_ups)),
]
