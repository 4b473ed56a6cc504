import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("corpora", "0003_fill_state"), ("experiments", "0002_remarks_to_warnings")]

    operations = [
        migrations.RenameField("run", "paper", "fills"),
        migrations.AddField(
            model_name='prediction',
            name='estimate',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='prediction',
            name='rated',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='result',
            name='ccc',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='result',
            name='correlation',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='result',
            name='from_run',
            field=models.BooleanField(default=False, help_text='Rather than from a later test.'),
        ),
        migrations.AddField(
            model_name='result',
            name='is_repeat',
            field=models.BooleanField(default=False, help_text='From a seed other than the first.'),
        ),
        migrations.AddField(
            model_name='result',
            name='labels',
            field=models.JSONField(default=list, help_text='The emotions that were tested.'),
        ),
        migrations.AddField(
            model_name='result',
            name='mean_error',
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name='result',
            name='model_number',
            field=models.BigIntegerField(help_text="Its model's id, which stays when that goes. 0 if it is not known.", null=True),
        ),
        migrations.AddField(
            model_name='result',
            name='rating',
            field=models.CharField(blank=True, help_text='Empty for a test of emotions.', max_length=100),
        ),
        migrations.AddField(
            model_name='result',
            name='seed',
            field=models.IntegerField(help_text='If its run had several.', null=True),
        ),
        migrations.AddField(
            model_name='result',
            name='test_key',
            field=models.CharField(default='', help_text='Equal for the results that may be ranked together.', max_length=16),
        ),
        migrations.AddField(
            model_name='result',
            name='tested',
            field=models.JSONField(default=list, help_text="Each corpus's id, name and state as it was."),
        ),
        migrations.AddField(
            model_name='run',
            name='choices',
            field=models.JSONField(default=list, help_text='How its settings did on validation clips.'),
        ),
        migrations.AddField(
            model_name='run',
            name='corpus_ids',
            field=models.JSONField(default=dict, help_text='For each list of corpora in the spec, the id of each.'),
        ),
        migrations.AddField(
            model_name='run',
            name='split',
            field=models.CharField(blank=True, help_text='The one that was really made.', max_length=200),
        ),
        migrations.AlterField(
            model_name='prediction',
            name='confidence',
            field=models.FloatField(null=True),
        ),
        migrations.AlterField(
            model_name='prediction',
            name='probabilities',
            field=models.JSONField(default=list, help_text="In the order of the result's labels."),
        ),
        migrations.AlterField(
            model_name='result',
            name='accuracy',
            field=models.FloatField(null=True),
        ),
        migrations.AlterField(
            model_name='result',
            name='macro_f1',
            field=models.FloatField(null=True),
        ),
        migrations.AlterField(
            model_name='result',
            name='protocol',
            field=models.CharField(choices=[('speakers', 'Unseen speakers'), ('official', 'Official split'), ('corpus', 'Unseen corpus'), ('random', 'Random split'), ('seen', 'Seen in training')], max_length=20),
        ),
        migrations.AlterField(
            model_name='result',
            name='run',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, to='experiments.run'),
        ),
        migrations.AlterField(
            model_name='result',
            name='uar',
            field=models.FloatField(null=True),
        ),
        migrations.AlterField(
            model_name='run',
            name='fills',
            field=models.CharField(blank=True, help_text="The table that it is for: a paper's, or the grid.", max_length=20),
        ),
    ]
