"""Keep each segment's answer as one record, in place of a column for each of its parts."""

from typing import Any

from django.db import migrations, models

_BATCH = 2_000


def gather(apps: Any, schema_editor: Any) -> None:
    Segment = apps.get_model("analysis", "Segment")
    for recording in apps.get_model("analysis", "Recording").objects.iterator():
        segments = list(Segment.objects.filter(recording=recording))
        for segment in segments:
            segment.answer = {
                "emotion": segment.emotion,
                "probabilities": dict(zip(recording.labels, segment.probabilities, strict=True)),
                "unsure": segment.unsure,
            }
        Segment.objects.bulk_update(segments, ["answer"], _BATCH)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial")]

    operations = [
        migrations.AddField(
            "segment",
            "answer",
            models.JSONField(default=dict, help_text="What the model said: the engine's `Answer`."),
            preserve_default=False,
        ),
        migrations.RunPython(gather, migrations.RunPython.noop),
    ]
