from django.urls import path

from apps.corpora import import_views, views

urlpatterns = [
    path("corpora/", views.corpora, name="corpora"),
    path("corpora/new/", import_views.new, name="corpus-new"),
    path("corpora/fetch-ravdess/", import_views.fetch_ravdess, name="fetch-ravdess"),
    path("corpora/imports/<int:pk>/", import_views.layout, name="import-layout"),
    path("corpora/<int:pk>/", views.corpus, name="corpus"),
    path("corpora/<int:pk>/skipped/", views.skipped, name="corpus-skipped"),
    path("corpora/<int:pk>/details/", views.details, name="corpus-details"),
    path("corpora/<int:pk>/labels/", import_views.reread, name="corpus-labels"),
    path("corpora/<int:pk>/change/", views.change_clips, name="corpus-change"),
    path("corpora/<int:pk>/rename-label/", views.rename_label, name="corpus-rename-label"),
    path("corpora/<int:pk>/delete/", views.delete, name="corpus-delete"),
    path("clips/<int:pk>/", views.clip, name="clip"),
    path("clips/<int:pk>/audio/", views.clip_audio, name="clip-audio"),
]
