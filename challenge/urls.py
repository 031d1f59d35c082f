from django.urls import include, path

from challenge.admin.site import panel
from challenge.api import api
from challenge.views.health import healthz
from challenge.views.overview import home

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", api.urls),
    path("admin/", panel.urls),
    path("accounts/", include("allauth.urls")),
    path("", home, name="home"),
    path("c/<slug:slug>/", include("challenge.views.urls")),
    path("", include("challenge.views.community_urls")),
]
