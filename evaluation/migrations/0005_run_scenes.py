from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0004_run_trained_on")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="scene_ids",
            field=models.JSONField(
                default=None,
                help_text="Its scenes. Null: all, including those added later.",
                null=True,
            ),
        ),
    ]
