"""The uploads app takes over this table, with its rows and their ids."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AlterModelTable("Upload", "uploads_upload"),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Upload")]),
    ]
