from django.urls import path

from apps.analysis import views, voice_views

urlpatterns = [
    path("live/", views.live, name="live"),
    path("recordings/", views.recordings, name="recordings"),
    path("recordings/<int:pk>/", views.recording, name="recording"),
    path("recordings/<int:pk>/timeline/", views.timeline, name="recording-timeline"),
    path("recordings/<int:pk>/audio/", views.audio, name="recording-audio"),
    path("recordings/<int:pk>/export.<form>", views.export, name="recording-export"),
    path("recordings/<int:pk>/segments/<int:segment>/", views.correct, name="segment-correct"),
    path("recordings/<int:pk>/to-corpus/", views.to_corpus, name="recording-to-corpus"),
    path("recordings/<int:pk>/delete/", views.delete, name="recording-delete"),
    path("voice/", voice_views.page, name="voice"),
    path("voice/takes/", voice_views.add_take, name="voice-take"),
    path("voice/takes/<int:pk>/", voice_views.take_audio, name="voice-audio"),
    path("voice/delete/", voice_views.delete_takes, name="voice-delete"),
]
