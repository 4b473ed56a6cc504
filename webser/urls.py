"""Every address. All that belongs to a team lives under `t/<team>/`."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from apps.api import monitoring
from apps.api.routes import api
from apps.reports import views as reports
from apps.teams import urls as teams
from apps.ui.views import health

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "webser administration"

_APPS = ("reports", "teams", "jobs", "uploads", "corpora", "registry", "experiments", "analysis")

urlpatterns = [
    path("", include(teams.account_patterns)),
    path("healthz", health),
    path("readyz", monitoring.ready),
    path("metrics", monitoring.metrics),
    # For the admin and for downloads, which name no icon.
    path("favicon.ico", RedirectView.as_view(url="/static/logo.svg")),
    path("admin/", admin.site.urls),
    path("api/", api.urls),
    path("shared/<token>/", reports.shared, name="shared-report"),
    *(path("t/<int:team_id>/", include(f"apps.{app}.urls")) for app in _APPS),
]
