from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="clip",
            name="ratings",
            field=models.JSONField(
                blank=True, default=dict, help_text="By name, the mean over its raters."
            ),
        ),
        migrations.AddField(
            model_name="clip",
            name="split",
            field=models.CharField(
                blank=True,
                help_text="Its part in the official split: train, dev or test.",
                max_length=5,
            ),
        ),
        migrations.AddField(
            model_name="corpus",
            name="state",
            field=models.CharField(
                blank=True, help_text="A hash of its clips and their labels.", max_length=16
            ),
        ),
        migrations.AlterField(
            model_name="clip",
            name="emotion",
            field=models.CharField(
                blank=True, help_text="Empty if it has only ratings.", max_length=100
            ),
        ),
    ]
