"""What the site knows of Prolific: its addresses, and the ids that it adds to a study's link."""

import re
from collections.abc import Mapping

from annotation.models import Participant

EXIT = "https://app.prolific.com/submissions/complete?cc="
# The parameters of the link, by the field of Participant that stores each.
PARAMETERS = {
    "prolific_id": "PROLIFIC_PID",
    "prolific_study": "STUDY_ID",
    "prolific_session": "SESSION_ID",
}
QUERY = "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in PARAMETERS.values())
OBJECT_ID = re.compile(r"[0-9a-f]{24}")
PREVIEW_SESSION = re.compile(r"[0-9a-z]{8,16}")


def ids_in(query: Mapping[str, str]) -> dict[str, str]:
    """Returns the ids in an address, by field. A placeholder that was not filled in is none."""
    return {
        name: value
        for name, parameter in PARAMETERS.items()
        if re.fullmatch(r"[\w-]{1,100}", value := query.get(parameter, "").strip(), re.ASCII)
    }


def is_preview(ids: Mapping[str, str]) -> bool:
    """Whether the ids are a real account's and study's, with a session that is no submission's.

    Prolific does not document this sign, so such a person's answers are stored and can be approved.
    """
    person, study, session = (ids.get(name, "") for name in PARAMETERS)
    are_real = OBJECT_ID.fullmatch(person) and OBJECT_ID.fullmatch(study)
    return bool(are_real and PREVIEW_SESSION.fullmatch(session))


def is_new_submission(person: Participant, ids: Mapping[str, str]) -> bool:
    """Whether someone who joined before has come with another session, which is paid apart."""
    session = ids.get("prolific_session")
    return bool(person.prolific_id and session and session != person.prolific_session)
