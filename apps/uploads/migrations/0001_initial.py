"""Take over the table that the jobs app has handed over, and the permissions that go with it."""

from functools import partial

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def move_content_type(apps: Apps, schema_editor: object, *, old: str, new: str) -> None:
    content_types = apps.get_model("contenttypes", "ContentType").objects
    content_types.filter(app_label=old, model="upload").update(app_label=new)


class Migration(migrations.Migration):
    dependencies = [
        ("contenttypes", "0002_remove_content_type_name"),
        ("jobs", "0002_hand_over_uploads"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Upload",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("created", models.DateTimeField(auto_now_add=True)),
                        (
                            "fingerprint",
                            models.CharField(
                                help_text="The same files again resume it.", max_length=100
                            ),
                        ),
                        ("size", models.BigIntegerField()),
                        ("files", models.IntegerField()),
                        ("bytes_received", models.BigIntegerField(default=0)),
                        ("files_received", models.IntegerField(default=0)),
                        ("touched", models.DateTimeField(auto_now=True)),
                        ("sealed", models.BooleanField(default=False)),
                        ("team", models.ForeignKey("teams.team", models.CASCADE)),
                        ("user", models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)),
                    ],
                    options={"abstract": False},
                )
            ]
        ),
        migrations.RunPython(
            partial(move_content_type, old="jobs", new="uploads"),
            partial(move_content_type, old="uploads", new="jobs"),
        ),
    ]
