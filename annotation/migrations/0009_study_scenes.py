import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_quality_and_questionnaire")]

    operations = [
        migrations.RemoveConstraint(model_name="pointerscene", name="one_pointer_scene"),
        migrations.RenameModel(old_name="PointerScene", new_name="StudyScene"),
        migrations.AlterField(
            model_name="studyscene",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="listed_scenes",
                to="annotation.study",
            ),
        ),
        migrations.AlterField(
            model_name="studyscene",
            name="scene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="study_lists",
                to="annotation.scene",
            ),
        ),
        migrations.AddConstraint(
            model_name="studyscene",
            constraint=models.UniqueConstraint(fields=("study", "scene"), name="one_study_scene"),
        ),
        migrations.AddField(
            model_name="study",
            name="scene_filter",
            field=models.JSONField(default=dict, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="markingstudy",
            name="takes_later_scenes",
            field=models.BooleanField(
                default=True,
                help_text="Scenes that match its filter later join it. "
                "Not with ticked or sampled scenes.",
            ),
        ),
    ]
