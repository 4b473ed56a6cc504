from django.urls import path

from apps.uploads import views

urlpatterns = [
    path("uploads/", views.begin_upload, name="uploads"),
    path("uploads/<int:pk>/", views.upload_slice, name="upload"),
]
