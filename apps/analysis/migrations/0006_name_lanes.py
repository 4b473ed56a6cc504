from typing import Any

from django.db import migrations


def name_lanes(apps: Any, schema_editor: Any) -> None:
    """Each of several lanes was one speaker's."""
    segments = apps.get_model("analysis", "Segment").objects
    for pk, lanes in apps.get_model("analysis", "Recording").objects.values_list("pk", "channels"):
        for lane in lanes if len(lanes) > 1 else ():
            name = ("left", "right")[lane] if lanes == [0, 1] else f"channel {lane + 1}"
            segments.filter(recording=pk, channel=lane).update(speaker=name)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0005_speakers_and_references")]

    operations = [migrations.RunPython(name_lanes, migrations.RunPython.noop)]
