from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("experiments", "0001_initial")]

    operations = [
        migrations.RenameField("run", "remarks", "warnings"),
        migrations.RenameField("result", "remarks", "warnings"),
    ]
