import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("experiments", "0004_fill_what_was_measured")]

    operations = [
        # The default is for the way back.
        migrations.AlterField("result", "classes", models.IntegerField(default=0)),
        migrations.RemoveField(
            model_name='result',
            name='classes',
        ),
        migrations.RemoveField(
            model_name='result',
            name='layout',
        ),
        migrations.AlterField(
            model_name='prediction',
            name='clip',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='corpora.clip'),
        ),
    ]
