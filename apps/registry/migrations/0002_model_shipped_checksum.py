from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("registry", "0001_initial")]

    operations = [
        migrations.AddField(
            "model",
            "shipped_checksum",
            models.CharField(
                blank=True,
                help_text="Of the shipped file that it is a copy of, if known.",
                max_length=8,
            ),
        )
    ]
