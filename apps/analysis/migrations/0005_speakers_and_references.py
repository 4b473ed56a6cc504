from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('analysis', '0004_seats_and_writer'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='segment',
            options={'ordering': ('start', 'channel', 'pk')},
        ),
        migrations.AddField(
            model_name='recording',
            name='notes',
            field=models.JSONField(default=list, help_text='What was lost or left out, in sentences.'),
        ),
        migrations.AddField(
            model_name='recording',
            name='reference',
            field=models.CharField(blank=True, db_index=True, help_text="An API caller's own.", max_length=200),
        ),
        migrations.AddField(
            model_name='segment',
            name='speaker',
            field=models.CharField(default='Speaker 1', max_length=100),
        ),
        migrations.AddField(
            model_name='segment',
            name='voice',
            field=models.JSONField(help_text="The engine's `Voice`, if that was measured.", null=True),
        ),
    ]
