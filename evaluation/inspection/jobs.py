from annotation.jobs.kinds import JobKind

BOXES = JobKind("boxes", "evaluation.inspection.boxes.make_boxes", "quick", is_upkeep=True)
