"""The models of marking studies: outlines, ground truth and one-click selection."""

from django.db import models
from django.utils.translation import gettext, gettext_noop

from annotation.core import blobs
from annotation.models.scenes import Scene
from annotation.models.studies import Answer, Study, between
from pipeline.errors import InputError

ONE_TO_HUNDRED = between(1, 100)
MOST_REGIONS = 100


class MarkingStudy(Study):
    """Annotators outline salient regions, and their consensus is the ground truth."""

    role = "Annotator"

    class Question(models.TextChoices):
        ATTRACTS = "attracts", gettext_noop("What attracts you in this scene?")
        DEFINES = "defines", gettext_noop("What defines this scene?")

    class Consensus(models.TextChoices):
        VOTE = "vote", "Count the votes"
        STAPLE = "staple", "STAPLE"

    question = models.CharField(max_length=20, choices=Question, default=Question.ATTRACTS)
    annotators = models.PositiveSmallIntegerField(
        default=8, validators=ONE_TO_HUNDRED, help_text="How many answers to a scene count."
    )
    min_votes = models.PositiveSmallIntegerField(
        default=2, validators=ONE_TO_HUNDRED, help_text="How many of them make a pixel salient."
    )
    max_regions = models.PositiveSmallIntegerField(default=4, validators=between(1, MOST_REGIONS))
    consensus = models.CharField(max_length=10, choices=Consensus, default=Consensus.VOTE)
    takes_later_scenes = models.BooleanField(
        default=True,
        help_text="Scenes that match its filter later join it. Not with ticked or sampled scenes.",
    )
    # Both are off by default, since each changes what people choose.
    shows_depth = models.BooleanField(default=False)
    allows_selection = models.BooleanField(default=False)
    pass_mark = models.FloatField(
        default=0.5,
        validators=between(0.01, 1),
        help_text="The mean kappa with the gold scenes' masks that passes.",
    )
    checks_corners = models.BooleanField(
        default=False, help_text="Withhold the answers of someone who always marks one corner."
    )

    @property
    def answer_model(self) -> type[Answer]:
        return Marking

    @property
    def people_per_scene(self) -> int:
        return self.annotators

    @property
    def all_scenes(self) -> models.QuerySet[Scene]:
        """Its listed and gold scenes. Without a filter, one that takes later scenes has all.

        A blurred variant is never marked, since it would repeat its original.
        """
        scenes = Scene.all_objects.filter(project=self.project_id, blur=None).exclude(rgb="")
        if self.pk is None:
            return scenes
        # Asked of the database, because the SQL that saves answers is kept for later requests.
        own = MarkingStudy.objects.filter(pk=self.pk)
        takes_all = own.filter(takes_later_scenes=True, scene_filter={})
        is_listed = self.listed_scenes.filter(scene=models.OuterRef("pk"))
        is_gold = self.gold_scenes.filter(scene=models.OuterRef("pk"))
        reasons = models.Exists(takes_all) | models.Exists(is_listed) | models.Exists(is_gold)
        return scenes.filter(reasons)

    @property
    def can_take_later_scenes(self) -> bool:
        return self.scene_filter is not None and "sample" not in self.scene_filter

    @property
    def scenes(self) -> models.QuerySet[Scene]:
        """Those that get ground truth. Gold scenes are only among `all_scenes`."""
        gold = GoldScene.objects.filter(study=self.pk or 0, scene=models.OuterRef("pk"))
        return super().scenes.exclude(models.Exists(gold))

    @property
    def question_text(self) -> str:
        return self.own_question or self.get_question_display()

    @property
    def translated_question(self) -> str:
        return self.own_question or gettext(self.get_question_display())

    @property
    def rule(self) -> str:
        """The consensus rule in words, such as "at least 2 of 8"."""
        if self.consensus == self.Consensus.STAPLE:
            return f"STAPLE over {self.annotators}"
        return f"at least {self.min_votes} of {self.annotators}"

    def check_settings(self) -> None:
        if self.takes_later_scenes and not self.can_take_later_scenes:
            raise InputError("A list of ticked or sampled scenes cannot take later ones.")
        if self.min_votes > self.annotators:
            raise InputError(
                f"{self.min_votes} of {self.annotators} annotators can never agree: "
                "ask for fewer votes or more annotators."
            )


class Marking(Answer):
    """One person's outlines on one scene. No regions means "nothing stands out"."""

    scene = models.ForeignKey(Scene, models.PROTECT, related_name="markings")
    regions = models.JSONField()
    gold_kappa = models.FloatField(null=True, help_text="On a gold scene, the kappa with its mask.")
    # The quarter of the picture that holds all of the regions, from 1 to 4. 0 if none does.
    corner = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.participant} on {self.scene}"


class GoldScene(models.Model):
    """A scene with a known mask, on which a study tests its annotators."""

    class Role(models.TextChoices):
        QUALIFICATION = "qualification", "Qualification round"
        HIDDEN = "hidden", "Hidden among the rest"

    study = models.ForeignKey(MarkingStudy, models.CASCADE, related_name="gold_scenes")
    scene = models.ForeignKey(Scene, models.CASCADE, related_name="gold_scenes")
    role = models.CharField(max_length=20, choices=Role)
    # As it was when the scene was chosen, so that everyone is judged by the same mask.
    mask = models.CharField(max_length=blobs.NAME_LENGTH)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "scene"], name="one_gold_scene")]

    def __str__(self) -> str:
        return f"Gold scene {self.scene}"

    @property
    def project_id(self) -> int:
        return self.study.project_id


class GroundTruth(models.Model):
    """A scene's mask from one source: a marking study's vote, or (no study) an imported file."""

    class State(models.TextChoices):
        TOO_FEW = "too-few", "Too few answers to vote"
        PROVISIONAL = "provisional"
        COMPLETE = "complete"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="truths")
    study = models.ForeignKey(MarkingStudy, models.CASCADE, null=True, related_name="truths")
    state = models.CharField(max_length=20, choices=State, default=State.COMPLETE)
    marking_ids = models.JSONField(default=list)
    key = models.CharField(max_length=64, blank=True)
    # Emptied together with any change of `key`, until the worker has rasterised them again.
    mask = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    votes = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    staple = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    salient_share = models.FloatField(null=True)
    kappa = models.FloatField(null=True, help_text="Fleiss' kappa over the pixels.")
    agreement = models.JSONField(default=dict, help_text="By marking: Dice with the others.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["scene", "study"], name="one_truth_per_study"),
            models.UniqueConstraint(
                fields=["scene"], condition=models.Q(study=None), name="one_imported_mask"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.scene}: {self.study or 'imported mask'}"

    @property
    def project_id(self) -> int:
        return self.scene.project_id


class Encoding(models.Model):
    """A scene's SAM image embedding, computed in advance for one-click selection."""

    scene = models.OneToOneField(Scene, models.CASCADE, related_name="encoding")
    file = models.CharField(max_length=blobs.NAME_LENGTH)

    def __str__(self) -> str:
        return f"Encoding of {self.scene}"


class Selection(models.Model):
    """A request for one-click selection: the clicks, and then the outline found.

    It does not record who clicked.
    """

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="selections")
    key = models.CharField(max_length=64, unique=True)
    clicks = models.JSONField()
    is_done = models.BooleanField(default=False)
    region = models.JSONField(null=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"Selection in {self.scene}"
