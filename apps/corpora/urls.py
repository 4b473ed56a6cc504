from django.urls import path

from apps.corpora import import_views, views

urlpatterns = [
    path("corpora/", views.corpora, name="corpora"),
    path("corpora/new/", import_views.new, name="corpus-new"),
    path("corpora/fetch-ravdess/", import_views.fetch_ravdess, name="fetch-ravdess"),
    path("corpora/imports/<int:pk>/", import_views.layout, name="import-layout"),
    path("corpora/<int:pk>/", views.corpus, name="corpus"),
    path("corpora/<int:pk>/skipped/", views.skipped, name="corpus-skipped"),
    path("corpora/<int:pk>/terms/", views.terms, name="corpus-terms"),
    path("corpora/<int:pk>/rename-label/", views.rename_label, name="corpus-rename-label"),
    path("corpora/<int:pk>/delete/", views.delete, name="corpus-delete"),
    path("clips/<int:pk>/", views.clip, name="clip"),
    path("clips/<int:pk>/audio/", views.clip_audio, name="clip-audio"),
]
