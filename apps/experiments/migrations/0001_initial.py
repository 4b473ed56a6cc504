import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('corpora', '0001_initial'),
        ('jobs', '0001_initial'),
        ('registry', '0001_initial'),
        ('teams', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Result',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=100)),
                ('recipe', models.CharField(max_length=50)),
                ('trained_on', models.TextField()),
                ('tested_on', models.TextField()),
                ('layout', models.CharField(blank=True, help_text='Of the test corpus, if it is one.', max_length=20)),
                ('protocol', models.CharField(choices=[('speakers', 'Unseen speakers'), ('corpus', 'Unseen corpus'), ('random', 'Random split'), ('seen', 'Seen in training')], max_length=20)),
                ('stress', models.CharField(blank=True, choices=[('telephone', 'Telephone line (8 kHz μ-law)'), ('noise', 'Noise at 10 dB'), ('reverberation', 'Reverberation (0.5 s)'), ('low-level', '20 dB quieter')], max_length=20)),
                ('held_out', models.BooleanField(help_text="From the run's folds, rather than from its final model.")),
                ('clips', models.IntegerField()),
                ('classes', models.IntegerField()),
                ('uar', models.FloatField()),
                ('accuracy', models.FloatField()),
                ('macro_f1', models.FloatField()),
                ('scores', models.JSONField()),
                ('remarks', models.JSONField(default=list)),
                ('left_out', models.JSONField(default=dict)),
                ('model', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, to='registry.model')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('digest', models.CharField(max_length=32)),
                ('origin', models.CharField(max_length=100)),
                ('speaker', models.CharField(max_length=100)),
                ('fold', models.IntegerField()),
                ('truth', models.CharField(max_length=100)),
                ('predicted', models.CharField(max_length=100)),
                ('confidence', models.FloatField()),
                ('probabilities', models.JSONField(help_text="In the order of the result's labels.")),
                ('clip', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, to='corpora.clip')),
                ('result', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='experiments.result')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=100)),
                ('recipe', models.CharField(max_length=50)),
                ('spec', models.JSONField(help_text='All that is needed to run it again.')),
                ('trained_on', models.TextField()),
                ('paper', models.CharField(blank=True, max_length=20)),
                ('curves', models.JSONField(default=list)),
                ('remarks', models.JSONField(default=list)),
                ('notes', models.TextField(blank=True)),
                ('corpora', models.ManyToManyField(related_name='runs', to='corpora.corpus')),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, to='jobs.job')),
                ('model', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, to='registry.model')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
            ],
            options={
                'ordering': ('-pk',),
            },
        ),
        migrations.AddField(
            model_name='result',
            name='run',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to='experiments.run'),
        ),
    ]
