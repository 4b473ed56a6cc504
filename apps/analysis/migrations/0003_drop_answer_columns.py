"""Apart from the copying, as PostgreSQL alters no table that its transaction has just written to."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("analysis", "0002_segment_answer")]

    operations = [
        migrations.RemoveField("segment", "emotion"),
        migrations.RemoveField("segment", "probabilities"),
        migrations.RemoveField("segment", "unsure"),
    ]
