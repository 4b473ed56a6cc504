from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpora', '0003_fill_state'),
    ]

    operations = [
        migrations.AddField(
            model_name='clip',
            name='judgements',
            field=models.JSONField(blank=True, default=dict, help_text='For each rating that several raters gave, their values.'),
        ),
        migrations.AddField(
            model_name='clip',
            name='origin',
            field=models.CharField(blank=True, help_text='The public corpus that it is from, if any.', max_length=20),
        ),
        migrations.AddField(
            model_name='clip',
            name='rows',
            field=models.JSONField(blank=True, default=list, help_text='What its sheets said, so that it can be labelled anew.'),
        ),
        migrations.AddField(
            model_name='clip',
            name='votes',
            field=models.JSONField(blank=True, default=dict, help_text='How many listeners heard each emotion.'),
        ),
        migrations.AddField(
            model_name='corpus',
            name='choices',
            field=models.JSONField(default=dict, help_text='How its labels were last read.'),
        ),
        migrations.AlterField(
            model_name='corpus',
            name='language',
            field=models.CharField(blank=True, max_length=1000),
        ),
        migrations.AlterField(
            model_name='corpus',
            name='licence',
            field=models.CharField(blank=True, max_length=1000),
        ),
        migrations.AlterField(
            model_name='corpus',
            name='source',
            field=models.CharField(blank=True, max_length=1000),
        ),
    ]
