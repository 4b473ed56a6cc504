import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('teams', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Corpus',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=100)),
                ('layout', models.CharField(max_length=20)),
                ('licence', models.CharField(blank=True, max_length=200)),
                ('language', models.CharField(blank=True, max_length=100)),
                ('source', models.CharField(blank=True, max_length=300)),
                ('summary', models.JSONField(default=dict, help_text='Counts and health, renewed at every change.')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
            ],
            options={
                'verbose_name_plural': 'corpora',
                'ordering': ('name',),
            },
        ),
        migrations.CreateModel(
            name='Clip',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('digest', models.CharField(max_length=32)),
                ('emotion', models.CharField(max_length=100)),
                ('speaker', models.CharField(blank=True, max_length=100)),
                ('sex', models.CharField(blank=True, max_length=100)),
                ('seconds', models.FloatField()),
                ('flag', models.CharField(blank=True, help_text='What the health report says of it.', max_length=10)),
                ('fault', models.CharField(blank=True, help_text='What is wrong with the sound itself.', max_length=10)),
                ('excluded', models.BooleanField(default=False)),
                ('corpus', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='corpora.corpus')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.CreateModel(
            name='SkippedFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file', models.TextField()),
                ('reason', models.TextField()),
                ('corpus', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='corpora.corpus')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.AddConstraint(
            model_name='corpus',
            constraint=models.UniqueConstraint(fields=('team', 'name'), name='corpus_name_in_team'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['corpus', 'digest'], name='corpora_cli_corpus__f1de2c_idx'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['corpus', 'emotion'], name='corpora_cli_corpus__14f499_idx'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['corpus', 'speaker'], name='corpora_cli_corpus__6712e0_idx'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['corpus', 'flag'], name='corpora_cli_corpus__f5eb57_idx'),
        ),
    ]
