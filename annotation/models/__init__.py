from annotation.models.jobs import Job
from annotation.models.marking import GroundTruth, Marking, MarkingStudy
from annotation.models.projects import Membership, Project
from annotation.models.rating import RatingStudy, Stimulus, Vote
from annotation.models.scenes import Scene
from annotation.models.studies import Answer, Participant, Study
from annotation.models.uploads import Upload, UploadedFile

__all__ = [
    "Answer",
    "GroundTruth",
    "Job",
    "Marking",
    "MarkingStudy",
    "Membership",
    "Participant",
    "Project",
    "RatingStudy",
    "Scene",
    "Stimulus",
    "Study",
    "Upload",
    "UploadedFile",
    "Vote",
]
