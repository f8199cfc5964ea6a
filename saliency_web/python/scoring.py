"""Scores maps against masks that are in memory."""

import uuid
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Self, get_args

from pipeline.errors import InputError
from pipeline.formats.pictures import MaskValues, require_same_shape
from pipeline.metrics.dataset import METRICS, Totals
from pipeline.metrics.profiles import DEFAULT, PROFILES
from pipeline.metrics.scoring import Truth
from saliency_web.python.arrays import (
    Pictures,
    as_mask,
    eight_bits,
    naming,
    planes,
    read_coloured_masks,
)

if TYPE_CHECKING:
    import pandas as pd


class Evaluator:
    """Collects the scores of maps against their masks, as over an epoch. It can be pickled.

    `profile` is "pysodmetrics" or "ji". `weighted_f=False` leaves out weighted F, which takes most
    of the time. `mask_values` says whether masks hold "classes" or "grey" levels, where their
    values do not tell.
    """

    def __init__(
        self,
        *,
        profile: str = DEFAULT.key,
        weighted_f: bool = True,
        mask_values: MaskValues | None = None,
    ) -> None:
        if profile not in PROFILES:
            raise InputError(f"there is no profile {profile!r}; choose from {', '.join(PROFILES)}")
        if mask_values not in (None, *get_args(MaskValues)):
            raise InputError(f'mask_values is "classes" or "grey", not {mask_values!r}')
        self._profile, self._weighted_f = PROFILES[profile], weighted_f
        self._mask_values = mask_values
        self._keys = [key for key in METRICS if key in self._profile.metrics]
        self.reset()

    def reset(self) -> None:
        """Forgets all that was given."""
        self._totals = Totals()
        self._names: list[Hashable] = []
        # Whose images it holds. A pickled copy keeps these, so `merge` can recognise it.
        self._sources: set[uuid.UUID] = set()

    def update(
        self, predictions: Pictures, masks: Pictures, names: Iterable[Hashable] | None = None
    ) -> None:
        """Scores one map against its mask, or a batch of them. If it raises, none is added.

        A map is floats from 0 to 1, which are rounded to 8 bits as in a file, or 8-bit or boolean.
        One of another size is resized to its mask. `names` label the rows of `per_image`.
        """
        maps = planes(predictions, "map")
        truths = planes(read_coloured_masks(masks, self._mask_values), "mask")
        if len(maps) != len(truths):
            raise InputError(
                f"each map needs one mask, but there are {len(maps)} and {len(truths)}"
            )
        labels = [None] * len(maps) if names is None else _as_names(names)
        if len(labels) != len(maps):
            raise InputError(
                f"each map needs one name, but there are {len(maps)} and {len(labels)}"
            )
        scores = []
        for place, (plane, mask) in enumerate(zip(maps, truths, strict=True)):
            with naming(place, maps):
                require_same_shape(plane.shape, mask.shape)
                truth = Truth(as_mask(mask, self._mask_values), self._profile)
                scores.append(truth.score(eight_bits(plane, "map"), self._weighted_f))
        for each in scores:
            self._totals.add(each)
        self._names += labels
        if labels and not self._sources:
            self._sources.add(uuid.uuid4())

    def compute(self) -> dict[str, Any]:
        """Returns what `score --json` prints: the number of `images`, and each metric's score.

        A score that no image has is None.
        """
        summary = self._totals.summary()
        return {"images": len(self._names)} | {key: summary[key] for key in self._keys}

    def per_image(self) -> "pd.DataFrame":
        """Returns each image's own scores, in the order given, with NaN for one that it lacks.

        Here a max or min variant takes the image's own best threshold.
        """
        import pandas as pd

        names = [place if name is None else name for place, name in enumerate(self._names)]
        index = pd.Index(names, name="image", tupleize_cols=False)
        return pd.DataFrame(self._totals.table(), index, list(METRICS))[self._keys]

    def merge(self, *others: "Evaluator") -> Self:
        """Adds all that the other evaluators were given, and returns this one."""
        every: list[Evaluator] = [self, *others]
        sources = [source for each in every for source in each._sources]
        if len(set(map(id, every))) < len(every) or len(set(sources)) < len(sources):
            raise InputError(
                "an evaluator or a copy of it is given twice, so its images would count twice: "
                "merge each process's evaluator once, into a new Evaluator"
            )
        if len({(each._profile, each._weighted_f) for each in every}) > 1:
            raise InputError("evaluators must have the same profile and weighted_f to be merged")
        for other in others:
            self._totals.merge(other._totals)
            self._names += other._names
            self._sources |= other._sources
        return self


def score(
    prediction: Pictures,
    mask: Pictures,
    *,
    profile: str = DEFAULT.key,
    weighted_f: bool = True,
    mask_values: MaskValues | None = None,
) -> dict[str, Any]:
    """Returns the scores of one map against its mask, or those of a batch taken together.

    The arguments are as for `Evaluator`, and the result as from its `compute`.
    """
    evaluator = Evaluator(profile=profile, weighted_f=weighted_f, mask_values=mask_values)
    evaluator.update(prediction, mask)
    return evaluator.compute()


def _as_names(names: Any) -> list[Any]:
    """Returns a list of names, from one name or from a list, array or tensor of them."""
    names = names.tolist() if hasattr(names, "tolist") else names
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
