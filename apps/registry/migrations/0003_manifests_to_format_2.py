"""Rows hold a copy of their model's manifest. The files stay, and are upgraded as they are read."""

from django.apps.registry import Apps
from django.db import migrations


def upgrade_manifests(apps: Apps, schema_editor: object) -> None:
    # Every command loads the migrations, and most need none of the engine.
    from webser.engine.model.upgrade import upgrade_manifest

    for model in apps.get_model("registry", "Model").objects.all():
        model.manifest = upgrade_manifest(model.manifest)
        model.save(update_fields=["manifest"])


class Migration(migrations.Migration):
    dependencies = [("registry", "0002_model_shipped_checksum")]

    operations = [migrations.RunPython(upgrade_manifests, migrations.RunPython.noop)]
