import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("teams", "0003_team_recording_days"),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "identity",
                    models.CharField(
                        help_text="A hash of its key, or else its content.", max_length=64
                    ),
                ),
                ("content", models.CharField(help_text="Hashed.", max_length=64)),
                ("has_key", models.BooleanField()),
                ("status", models.IntegerField(default=0, help_text="0 while it is under way.")),
                ("headers", models.JSONField(default=dict)),
                ("body", models.TextField(blank=True)),
                ("expires", models.DateTimeField(db_index=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "identity"), name="submitted_once")
                ],
            },
        ),
    ]
