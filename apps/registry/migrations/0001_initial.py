import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('teams', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Model',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=100)),
                ('recipe', models.CharField(max_length=50)),
                ('manifest', models.JSONField()),
                ('is_default', models.BooleanField(default=False)),
                ('is_starter', models.BooleanField(default=False)),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='teams.team')),
            ],
            options={
                'ordering': ('-is_default', '-pk'),
                'constraints': [models.UniqueConstraint(fields=('team', 'name'), name='model_name_in_team'), models.UniqueConstraint(condition=models.Q(('is_default', True)), fields=('team',), name='one_default_model')],
            },
        ),
    ]
