import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('teams', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=300, unique=True)),
                ('queues', models.CharField(max_length=100)),
                ('device', models.CharField(max_length=100)),
                ('seen', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('kind', models.CharField(max_length=20)),
                ('title', models.TextField()),
                ('queue', models.CharField(default='default', max_length=20)),
                ('payload', models.JSONField(default=dict)),
                ('result', models.JSONField(default=dict)),
                ('link', models.TextField(blank=True, help_text='The page of what it makes.')),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('asking', 'Needs your answer'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], db_index=True, default='queued', max_length=20)),
                ('attempt', models.IntegerField(default=0, help_text='Only the latest attempt may write.')),
                ('crashes', models.IntegerField(default=0)),
                ('cancelling', models.BooleanField(default=False)),
                ('stage', models.TextField(blank=True)),
                ('progress', models.FloatField(default=0)),
                ('seconds_left', models.FloatField(null=True)),
                ('error', models.TextField(blank=True)),
                ('sent', models.DateTimeField(null=True)),
                ('started', models.DateTimeField(null=True)),
                ('heartbeat', models.DateTimeField(null=True)),
                ('finished', models.DateTimeField(null=True)),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
            ],
            options={
                'ordering': ('-pk',),
            },
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('fingerprint', models.CharField(help_text='The same files again resume it.', max_length=100)),
                ('size', models.BigIntegerField()),
                ('files', models.IntegerField()),
                ('bytes_received', models.BigIntegerField(default=0)),
                ('files_received', models.IntegerField(default=0)),
                ('touched', models.DateTimeField(auto_now=True)),
                ('sealed', models.BooleanField(default=False)),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
    ]
