from django.urls import path

from apps.analysis import edit_views, views, voice_views

urlpatterns = [
    path("live/", views.live, name="live"),
    path("recordings/", views.recordings, name="recordings"),
    path("recordings/table.csv", views.table, name="recordings-table"),
    path("recordings/<int:pk>/", views.recording, name="recording"),
    path("recordings/<int:pk>/timeline/", views.timeline, name="recording-timeline"),
    path("recordings/<int:pk>/audio/", views.audio, name="recording-audio"),
    path("recordings/<int:pk>/export.<form>", views.export, name="recording-export"),
    path(
        "recordings/<int:pk>/segments/<int:segment>/",
        edit_views.change_segment,
        name="segment-correct",
    ),
    path("recordings/<int:pk>/speakers/", edit_views.rename_speakers, name="speaker-rename"),
    path("recordings/<int:pk>/rename/", edit_views.rename, name="recording-rename"),
    path("recordings/<int:pk>/to-corpus/", edit_views.to_corpus, name="recording-to-corpus"),
    path("recordings/<int:pk>/delete/", edit_views.delete, name="recording-delete"),
    path("voice/", voice_views.page, name="voice"),
    path("voice/takes/", voice_views.add_take, name="voice-take"),
    path("voice/takes/<int:pk>/", voice_views.take_audio, name="voice-audio"),
    path("voice/delete/", voice_views.delete_takes, name="voice-delete"),
]
