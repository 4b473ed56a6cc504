from django.apps.registry import Apps
from django.db import migrations

_PUBLIC = ("ravdess", "emodb", "tess", "savee", "crema-d", "librispeech", "common-voice")


def fill(apps: Apps, schema_editor: object) -> None:
    for corpus in apps.get_model("corpora", "Corpus").objects.all():
        if corpus.layout in _PUBLIC:
            corpus.clip_set.update(origin=corpus.layout)
        corpus.summary["unnamed"] = corpus.clip_set.filter(excluded=False, speaker="").count()
        corpus.save(update_fields=["summary"])


class Migration(migrations.Migration):
    dependencies = [("corpora", "0004_origins_and_raters")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
