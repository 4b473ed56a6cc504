from django.urls import path

from apps.reports import home, views

urlpatterns = [
    path("", home.home, name="home"),
    path("reports/", views.reports, name="reports"),
    path("reports/new/", views.edit, name="report-new"),
    path("reports/<int:pk>/", views.report, name="report"),
    path("reports/<int:pk>/edit/", views.edit, name="report-edit"),
    path("reports/<int:pk>/links/", views.share, name="report-share"),
    path("reports/<int:pk>/links/<int:link>/revoke/", views.revoke, name="report-revoke"),
    path("reports/<int:pk>/delete/", views.delete, name="report-delete"),
]
