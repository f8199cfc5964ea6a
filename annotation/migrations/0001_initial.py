import uuid

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import annotation.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("marking", "Marking"), ("rating", "Rating")],
                        editable=False,
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "consent",
                    models.TextField(
                        blank=True, help_text="To agree to before all.", max_length=20000
                    ),
                ),
                ("instructions", models.TextField(blank=True, max_length=20000)),
                (
                    "farewell",
                    models.TextField(blank=True, help_text="For the end page.", max_length=5000),
                ),
                ("has_practice", models.BooleanField(default=True)),
                (
                    "scenes_per_person",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Null: no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "open_places",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="The open link's cap; 0 turns it off.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "open_token",
                    models.CharField(
                        default=annotation.models.studies.new_token,
                        editable=False,
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "completion_code",
                    models.CharField(
                        blank=True,
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[\\w-]*\\Z", "Give the code alone, not its address."
                            )
                        ],
                    ),
                ),
                ("edition", models.PositiveIntegerField(default=1, editable=False)),
                ("people_ever", models.PositiveIntegerField(default=0, editable=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.TextField(blank=True, max_length=2000)),
                ("is_demo", models.BooleanField(default=False, editable=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="MarkingStudy",
            fields=[
                (
                    "study_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="annotation.study",
                    ),
                ),
                (
                    "question",
                    models.CharField(
                        choices=[
                            ("attracts", "What attracts you in this scene?"),
                            ("defines", "What defines this scene?"),
                        ],
                        default="attracts",
                        max_length=20,
                    ),
                ),
                (
                    "annotators",
                    models.PositiveSmallIntegerField(
                        default=8,
                        help_text="How many answers to a scene count.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "min_votes",
                    models.PositiveSmallIntegerField(
                        default=2,
                        help_text="How many of them make a pixel salient.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "max_regions",
                    models.PositiveSmallIntegerField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "consensus",
                    models.CharField(
                        choices=[("vote", "Count the votes"), ("staple", "STAPLE")],
                        default="vote",
                        max_length=10,
                    ),
                ),
                ("shows_depth", models.BooleanField(default=False)),
                ("allows_selection", models.BooleanField(default=False)),
            ],
            bases=("annotation.study",),
        ),
        migrations.CreateModel(
            name="RatingStudy",
            fields=[
                (
                    "study_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="annotation.study",
                    ),
                ),
                (
                    "viewers",
                    models.PositiveSmallIntegerField(
                        default=15,
                        help_text="How many people score each scene.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(500),
                        ],
                    ),
                ),
                (
                    "block_scenes",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="The most scenes between breaks.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "asks_pointing",
                    models.BooleanField(default=True, help_text="Before a scene's summaries."),
                ),
                ("has_checks", models.BooleanField(default=True)),
            ],
            bases=("annotation.study",),
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.CharField(max_length=100)),
                (
                    "token",
                    models.CharField(
                        default=annotation.models.studies.new_token,
                        editable=False,
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "seed",
                    models.CharField(
                        default=annotation.models.studies.new_token, editable=False, max_length=32
                    ),
                ),
                ("is_simulated", models.BooleanField(default=False, editable=False)),
                ("came_by_open_link", models.BooleanField(default=False, editable=False)),
                ("prolific_id", models.CharField(blank=True, editable=False, max_length=100)),
                ("prolific_study", models.CharField(blank=True, editable=False, max_length=100)),
                ("prolific_session", models.CharField(blank=True, editable=False, max_length=100)),
                (
                    "started",
                    models.DateTimeField(
                        editable=False, help_text="And gave any consent.", null=True
                    ),
                ),
                ("held", models.JSONField(default=list, editable=False)),
                ("held_until", models.DateTimeField(editable=False, null=True)),
                ("share", models.PositiveIntegerField(default=0, editable=False)),
                ("has_finished", models.BooleanField(default=False, editable=False)),
                (
                    "exclusion_reason",
                    models.CharField(
                        blank=True,
                        help_text="While it is set, their answers do not count.",
                        max_length=300,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="study",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="studies",
                to="annotation.project",
            ),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("arguments", models.JSONField(default=dict)),
                ("title", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("done", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                (
                    "message",
                    models.TextField(blank=True, help_text="The current step, or how it ended."),
                ),
                ("problems", models.JSONField(default=list)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("heartbeat", models.DateTimeField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="annotation.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Scene",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                (
                    "group",
                    models.TextField(
                        blank=True, help_text="The room. Empty: the scene stands alone."
                    ),
                ),
                ("scene_type", models.TextField(blank=True)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("rgb", models.CharField(max_length=80)),
                ("thumbnail", models.CharField(max_length=80)),
                ("depth", models.CharField(blank=True, max_length=80)),
                ("depth_settings", models.JSONField(null=True)),
                (
                    "median_depth_m",
                    models.FloatField(help_text="Null unless the depth is metric.", null=True),
                ),
                (
                    "intrinsics",
                    models.JSONField(help_text="Null where a camera is assumed.", null=True),
                ),
                ("labels", models.CharField(blank=True, max_length=80)),
                ("rgb_key", models.CharField(max_length=64)),
                ("content_key", models.CharField(max_length=64)),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scenes",
                        to="annotation.project",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Pointing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.UUIDField(help_text="Chosen by the sender: sending twice stores once."),
                ),
                (
                    "seconds",
                    models.FloatField(help_text="How long the item was in view.", null=True),
                ),
                (
                    "is_late",
                    models.BooleanField(
                        default=False,
                        help_text="It came while the study was closed; reopening makes it count.",
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("points", models.JSONField()),
                ("names", models.CharField(blank=True, max_length=300)),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="annotation.participant",
                    ),
                ),
                (
                    "scene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pointings",
                        to="annotation.scene",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Marking",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.UUIDField(help_text="Chosen by the sender: sending twice stores once."),
                ),
                (
                    "seconds",
                    models.FloatField(help_text="How long the item was in view.", null=True),
                ),
                (
                    "is_late",
                    models.BooleanField(
                        default=False,
                        help_text="It came while the study was closed; reopening makes it count.",
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("regions", models.JSONField()),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="annotation.participant",
                    ),
                ),
                (
                    "scene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="markings",
                        to="annotation.scene",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Encoding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.CharField(max_length=80)),
                (
                    "scene",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="encoding",
                        to="annotation.scene",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Selection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("clicks", models.JSONField()),
                ("is_done", models.BooleanField(default=False)),
                ("region", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                ("created", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "scene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="selections",
                        to="annotation.scene",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stimulus",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("condition", models.TextField(blank=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("summary", "Summary"),
                            ("good", "Check: obviously good"),
                            ("bad", "Check: obviously bad"),
                            ("repeat", "Check: a summary again"),
                        ],
                        default="summary",
                        max_length=10,
                    ),
                ),
                ("picture", models.CharField(max_length=80)),
                ("source", models.CharField(max_length=80)),
                ("rule", models.CharField(max_length=100)),
                (
                    "scene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stimuli",
                        to="annotation.scene",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stimuli",
                        to="annotation.ratingstudy",
                    ),
                ),
            ],
            options={
                "ordering": ["scene__name", "condition"],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("scenes", "Scenes"), ("maps", "Maps")],
                        default="scenes",
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(help_text="Of the folder or archive.", max_length=255)),
                (
                    "preview",
                    models.JSONField(
                        editable=False, help_text="What accepting would add.", null=True
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotation.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="annotation.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="UploadedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("stored", models.CharField(max_length=80)),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="annotation.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.UUIDField(help_text="Chosen by the sender: sending twice stores once."),
                ),
                (
                    "seconds",
                    models.FloatField(help_text="How long the item was in view.", null=True),
                ),
                (
                    "is_late",
                    models.BooleanField(
                        default=False,
                        help_text="It came while the study was closed; reopening makes it count.",
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "score",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "Bad"),
                            (2, "Poor"),
                            (3, "Fair"),
                            (4, "Good"),
                            (5, "Excellent"),
                        ]
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="annotation.participant",
                    ),
                ),
                (
                    "stimulus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to="annotation.stimulus",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="GroundTruth",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("too-few", "Too few answers to vote"),
                            ("provisional", "Provisional"),
                            ("complete", "Complete"),
                        ],
                        default="complete",
                        max_length=20,
                    ),
                ),
                ("marking_ids", models.JSONField(default=list)),
                ("key", models.CharField(blank=True, max_length=64)),
                ("mask", models.CharField(blank=True, max_length=80)),
                ("votes", models.CharField(blank=True, max_length=80)),
                ("staple", models.CharField(blank=True, max_length=80)),
                ("salient_share", models.FloatField(null=True)),
                ("kappa", models.FloatField(help_text="Fleiss' kappa over the pixels.", null=True)),
                (
                    "agreement",
                    models.JSONField(
                        default=dict, help_text="By marking: Dice with the others' vote."
                    ),
                ),
                (
                    "scene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="truths",
                        to="annotation.scene",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="truths",
                        to="annotation.markingstudy",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="ratingstudy",
            name="job",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotation.job",
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("researcher", "Researcher"), ("reader", "Reader")], max_length=20
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="annotation.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "user"), name="one_membership")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="scene",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_scene_name"),
        ),
        migrations.AddConstraint(
            model_name="pointing",
            constraint=models.UniqueConstraint(
                fields=("participant", "key"), name="one_pointing_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="marking",
            constraint=models.UniqueConstraint(
                fields=("participant", "key"), name="one_marking_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="uploadedfile",
            constraint=models.UniqueConstraint(fields=("upload", "path"), name="one_upload_path"),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                fields=("participant", "key"), name="one_vote_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="groundtruth",
            constraint=models.UniqueConstraint(
                fields=("scene", "study"), name="one_truth_per_study"
            ),
        ),
        migrations.AddConstraint(
            model_name="groundtruth",
            constraint=models.UniqueConstraint(
                condition=models.Q(("study", None)), fields=("scene",), name="one_imported_mask"
            ),
        ),
        migrations.AddConstraint(
            model_name="stimulus",
            constraint=models.UniqueConstraint(
                fields=("study", "scene", "condition", "role"), name="one_stimulus"
            ),
        ),
    ]
