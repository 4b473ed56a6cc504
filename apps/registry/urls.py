from django.urls import path

from apps.registry import views

urlpatterns = [
    path("models/", views.models, name="models"),
    path("models/import/", views.import_model, name="model-import"),
    path("models/<int:pk>/download/", views.download, name="model-download"),
    path("models/<int:pk>/default/", views.make_default, name="model-default"),
    path("models/<int:pk>/rename/", views.rename, name="model-rename"),
    path("models/<int:pk>/delete/", views.delete, name="model-delete"),
]
