from django.apps.registry import Apps
from django.db import migrations

from apps.corpora.state import state_of


def fill(apps: Apps, schema_editor: object) -> None:
    for corpus in apps.get_model("corpora", "Corpus").objects.all():
        corpus.state = state_of(corpus.clip_set.all())
        corpus.summary = {"splits": [], "ratings": []} | corpus.summary
        corpus.save(update_fields=["state", "summary"])


class Migration(migrations.Migration):
    dependencies = [("corpora", "0002_splits_and_ratings")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
