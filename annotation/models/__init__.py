"""The app's models, in one file for each subject. Import them from here."""

from annotation.models.jobs import Job
from annotation.models.marking import (
    Encoding,
    GoldScene,
    GroundTruth,
    Marking,
    MarkingStudy,
    Selection,
)
from annotation.models.projects import Membership, Project, Revision
from annotation.models.rating import Pointing, RatingStudy, Stimulus, Vote
from annotation.models.scenes import Scene
from annotation.models.studies import Answer, Participant, Refusal, RevokedLink, Study, StudyScene
from annotation.models.uploads import Upload, UploadedFile
from annotation.models.viewing import (
    Blur,
    GazeStudy,
    PointerStudy,
    Showing,
    Viewing,
    ViewingStudy,
)

__all__ = [
    "Answer",
    "Blur",
    "Encoding",
    "GazeStudy",
    "GoldScene",
    "GroundTruth",
    "Job",
    "Marking",
    "MarkingStudy",
    "Membership",
    "Participant",
    "PointerStudy",
    "Pointing",
    "Project",
    "RatingStudy",
    "Refusal",
    "Revision",
    "RevokedLink",
    "Scene",
    "Selection",
    "Showing",
    "Stimulus",
    "Study",
    "StudyScene",
    "Upload",
    "UploadedFile",
    "Viewing",
    "ViewingStudy",
    "Vote",
]
