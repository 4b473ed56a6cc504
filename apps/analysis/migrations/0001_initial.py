import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('jobs', '0001_initial'),
        ('teams', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Recording',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('name', models.TextField()),
                ('model_name', models.CharField(max_length=100)),
                ('labels', models.JSONField()),
                ('seconds', models.FloatField(default=0)),
                ('channels', models.JSONField(default=list, help_text='Those that have a lane.')),
                ('shares', models.JSONField(default=list)),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, to='jobs.job')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
                ('user', models.ForeignKey(help_text='Who may resume it, if it is live.', null=True, on_delete=django.db.models.deletion.SET_NULL, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ('-pk',),
            },
        ),
        migrations.CreateModel(
            name='Segment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.FloatField()),
                ('end', models.FloatField()),
                ('channel', models.IntegerField()),
                ('emotion', models.CharField(max_length=100)),
                ('probabilities', models.JSONField(help_text="As the model gave them, in the order of the recording's labels.")),
                ('unsure', models.BooleanField()),
                ('correction', models.CharField(blank=True, help_text="A user's own label.", max_length=100)),
                ('recording', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='analysis.recording')),
            ],
            options={
                'ordering': ('start', 'channel'),
            },
        ),
        migrations.CreateModel(
            name='VoiceTake',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('emotion', models.CharField(max_length=100)),
                ('sentence', models.IntegerField()),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('team', 'user', 'emotion', 'sentence'), name='one_take')],
            },
        ),
    ]
