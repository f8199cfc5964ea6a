from annotation.models.jobs import Job
from annotation.models.marking import GroundTruth, Marking, MarkingStudy
from annotation.models.projects import Membership, Project
from annotation.models.rating import Pointing, RatingStudy, Stimulus, Vote
from annotation.models.scenes import Scene
from annotation.models.selection import Encoding, Selection
from annotation.models.studies import Answer, Participant, Study
from annotation.models.uploads import Upload, UploadedFile

__all__ = [
    "Answer",
    "Encoding",
    "GroundTruth",
    "Job",
    "Marking",
    "MarkingStudy",
    "Membership",
    "Participant",
    "Pointing",
    "Project",
    "RatingStudy",
    "Scene",
    "Selection",
    "Stimulus",
    "Study",
    "Upload",
    "UploadedFile",
    "Vote",
]
