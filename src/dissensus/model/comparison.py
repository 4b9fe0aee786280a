"""Whether a newly trained model has earned the place of the one in use."""

from typing import NamedTuple

import numpy as np

from dissensus.core.errors import counted, listing
from dissensus.core.items import hashes64
from dissensus.model import chosen
from dissensus.model.calibration_items import RatedItems
from dissensus.model.calibration_set import CalibrationSet, holds_calibration, score_of, unmet_rows
from dissensus.model.evidence import is_among
from dissensus.model.output import NO_KEY
from dissensus.model.predictor import Predictor
from dissensus.model.record import ModelRecord
from dissensus.model.risk_control import CutOffs, promised_targets
from dissensus.model.topics import nearest_topic, topics_in
from dissensus.reading.exports.sheets import draw_of_key
from dissensus.stats.bootstrap import bootstrap, resampled
from dissensus.stats.claims import Verdict, enough, verdict
from dissensus.stats.metrics import mean
from dissensus.stats.scored import Scored

_DRAWS = 1000
_NOTICEABLE = 1.03  # two trainings on like ratings differ by less than this factor in their error
_MORE_REVIEW = 0.1  # of the items; cut-offs from like ratings differ by less
_CONTRADICTING = 1.1  # times the recorded error, on the very items that it was recorded on


class Comparison(NamedTuple):
    """How the new model compares with the old one, and what speaks against its use."""

    sentence: str
    objections: list[str]


class ItemHistory(NamedTuple):
    """An entry for each item."""

    is_chosen: np.ndarray  # by a model's scores, so that it is no random sample
    topic: np.ndarray  # 0 for the first ratings and their like


def why_incomparable(new: ModelRecord, old: ModelRecord) -> str | None:
    """What keeps two models from being compared, if anything does."""
    differences = {
        "scale": new.scale != old.scale,
        "positive levels": new.cut != old.cut,
        "kind of input": (new.kind, len(new.fields)) != (old.kind, len(old.fields)),
    }
    return next((name for name, differs in differences.items() if differs), None)


def as_earlier(model: Predictor | None, rated: RatedItems) -> "EarlierModel | None":
    """The model beside these items, unless there is none or it cannot read them."""
    return EarlierModel(model, rated) if model and model.can_read(rated) else None


def compare_models(new: Predictor, old: Predictor | None, rated: RatedItems) -> Comparison:
    """How the `new` model, which was trained on these items, compares with any `old` one."""
    if earlier := as_earlier(old, rated):
        return earlier.compare(new)
    if old is None:
        return Comparison("", [])
    return Comparison(
        "",
        [
            "The last model reads another kind of item, so the new one cannot take its place "
            "unasked."
        ],
    )


def is_clearly_worse(new: Predictor, old: Predictor, rated: RatedItems) -> bool:
    """Whether the new model does clearly worse than one that was in use some time ago."""
    if why_incomparable(new.record, old.record) or not old.can_read(rated):
        return False
    # The old one may have another encoder, so it reads only the items that count.
    rows = np.flatnonzero(is_among(new.stored.evidence, new.read_rated(rated).keys, "test"))
    numbers = None if rated.numbers is None else rated.numbers[rows]
    tested = RatedItems(rated.items.take(rows), rated.media, numbers)
    return bool(len(rows)) and EarlierModel(old, tested).head_to_head(new)[1]


class EarlierModel:
    """The model in use, and what it makes of the ratings that its successor is trained on."""

    def __init__(self, model: Predictor, rated: RatedItems) -> None:
        self._record, self._evidence, self._rated = model.record, model.stored.evidence, rated
        self._items, read = rated.items, model.read_rated(rated)
        self._log_q, self._vectors = read.output.log_q, read.output.vectors
        # Up to format 3, a model knew images and features by their ids.
        self._keys = hashes64(zip(rated.items.ids)) if "met_ids" in self._evidence else read.keys
        self._is_met = self._is_among("train", "validation", "met_ids")
        self._is_new = ~self._is_met & ~self._is_among("test", "chosen") & rated.items.rated

    def _is_among(self, *names: str) -> np.ndarray:
        return is_among(self._evidence, self._keys, *names)

    def _scored(self, rows: np.ndarray, log_q: np.ndarray | None = None) -> Scored:
        """Its predictions, or others, beside the ratings of these items."""
        record, own = self._record, self._log_q[rows] if log_q is None else log_q
        return Scored(self._items.counts[rows], own, record.cut, record.ordered, record.binary)

    def history(self) -> ItemHistory:
        """What this model, and those before it, can tell of how each item came to be rated.

        The new items of each of `sample`'s sheets are judged by themselves, and so are all the
        rest.
        """
        is_chosen, topic = self._is_among("chosen"), np.zeros(len(self._items), int)
        known = topics_in(self._evidence)
        for place, own in enumerate(known):
            topic[np.isin(self._keys, own.get("keys", []))] = place
        if not holds_calibration(self._evidence):
            return ItemHistory(is_chosen, topic)
        usual = CalibrationSet.stored_in(self._evidence).usual_scores
        cutoffs, unused = CutOffs(self._record.threshold, self._record.review), max(len(known), 1)
        draws = np.array([draw_of_key(ids[0]) if ids else "" for ids in self._items.source_ids])
        for draw in np.unique(draws[self._is_new]) if len(usual) else ():
            rows = np.flatnonzero(self._is_new & (draws == draw))
            number, has_drifted = nearest_topic(self._evidence, self._vectors[rows])
            tolerance = chosen.FOR_ANOTHER_STREAM if has_drifted or number else chosen.FOR_TRAINING
            if chosen.chosen_as(score_of(self._scored(rows)), usual, cutoffs, tolerance):
                is_chosen[rows] = True
            elif has_drifted and self._record.has_promise:
                topic[rows], unused = unused, unused + 1
            else:
                topic[rows] = number or 0
        return ItemHistory(is_chosen, topic)

    def compare(self, new: Predictor) -> Comparison:
        """Hold the ratings against this model's record, and the two models against each other."""
        objections = [self._lacking_items()]
        old_worth, new_worth = self._record.worth, new.record.worth
        if old_worth and old_worth.recommended and not (new_worth and new_worth.recommended):
            objections.append("The new model is not worth using, and the last one was.")
        if difference := why_incomparable(new.record, self._record):
            sentence = (
                f"The new model cannot be compared with the last one, as its {difference} changed."
            )
            if difference == "scale":
                objections.append(
                    f"The scale has changed from {listing(self._record.scale)} to "
                    f"{listing(new.record.scale)}. Check the ratings for a stray level."
                )
        elif contradiction := self._contradiction():
            sentence = "The two models are not compared, as the ratings are in doubt."
            objections.append(contradiction)
        else:
            sentence, is_worse = self.head_to_head(new)
            objections += ["The new model is clearly worse." * is_worse, self._more_review(new)]
        return Comparison(sentence, list(filter(None, objections)))

    def _more_review(self, new: Predictor) -> str:
        """Whether the new model sends clearly more of the same items to review, for one promise."""
        old, record = self._record, new.record
        promises = (promised_targets(own.threshold, own.review) for own in (old, record))
        if not (old.review and record.review) or len(set(promises)) > 1:
            return ""
        if len(record.topics) > len(old.topics):  # the last model decided none of the new topic
            return ""
        rows, log_q = self._unmet(new)
        before = old.review.is_unsure(score_of(self._scored(rows)), old.threshold)
        after = record.review.is_unsure(score_of(self._scored(rows, log_q)), record.threshold)
        if not len(rows) or after.mean() - before.mean() <= _MORE_REVIEW:
            return ""
        rise = resampled(
            {"": [mean(1.0 * after - before)]}, [self._items.group_codes[rows]], _DRAWS
        )
        return (
            f"Under the same promise, the share for review has risen from {before.mean():.0%} to "
            f"{after.mean():.0%}."
        ) * bool(rise[""].interval[0] > 0)

    def _unmet(self, new: Predictor) -> tuple[np.ndarray, np.ndarray]:
        """The new model's test items that neither has met, and its log-probabilities of them."""
        read, evidence = new.read_rated(self._rated), new.stored.evidence
        is_met = self._is_met | is_among(evidence, read.keys, "train", "validation", "chosen")
        rows = unmet_rows(self._items, is_among(evidence, read.keys, "test"), is_met)
        return rows, read.output.log_q[rows]

    def _lacking_items(self) -> str:
        earlier = np.concatenate(
            [
                self._evidence.get(name, np.zeros(0, np.uint64))
                for name in ("train", "validation", "met_ids")
            ]
        )
        found = np.isin(earlier[earlier != NO_KEY], self._keys)
        if not len(found) or found.mean() >= 0.5:
            return ""
        return (
            f"The ratings lack {(~found).sum():,} of the {len(found):,} items that the last model "
            "learnt from. Give all the ratings so far, and not only the new ones."
        )

    def _contradiction(self) -> str:
        """Whether its earlier test items now give another error, or new ratings run against it."""
        advice = (
            "Check that the levels were not swapped, and that each rating stands beside its own "
            "item."
        )
        worth, codes = self._record.worth, self._items.group_codes
        if not (worth and worth.recommended):
            return ""
        rows = np.flatnonzero(self._is_among("test") & self._items.rated)
        if len(rows) and (recorded := self._record.test[worth.metric]):
            error = bootstrap({0: [self._scored(rows)]}, [codes[rows]], [worth.metric], _DRAWS)[
                0, worth.metric
            ]
            if error.interval[0] > recorded and error.value > _CONTRADICTING * recorded:
                return (
                    f"The ratings contradict the last model's record: on {len(rows):,} of its "
                    f"test items, its error was {recorded:.3f}, and by these ratings it is "
                    f"{error.value:.3f}. {advice}"
                )
        rows = np.flatnonzero(self._is_new)
        if enough(items=len(np.unique(codes[rows]))):
            scored = self._scored(rows).over_outputs()
            together = ((scored.q - scored.q.mean(0)) * (scored.p - scored.p.mean(0))).sum(1)
            if resampled({"": [mean(together)]}, [codes[rows]], _DRAWS)[""].interval[1] < 0:
                return (
                    "The ratings contradict the last model's record: on "
                    f"{counted(len(rows), 'new item')}, they run against its predictions. {advice}"
                )
        return ""

    def head_to_head(self, new: Predictor) -> tuple[str, bool]:
        """A sentence on both errors on unmet items, and whether the new one is clearly worse."""
        rows, log_q = self._unmet(new)
        if not len(rows):
            return (
                "The new model cannot be compared with the last one, which has met all its test "
                "items.",
                False,
            )
        groups, scored = (
            self._items.group_codes[rows],
            [self._scored(rows, log_q), self._scored(rows)],
        )
        metric = scored[0].main_metric
        estimates = bootstrap(
            {k: [side] for k, side in enumerate(scored)}, [groups], [metric], _DRAWS
        )
        ours, theirs = estimates[0, metric], estimates[1, metric]
        outcome = verdict(*(ours - theirs).interval, items=len(np.unique(groups)))
        is_worse = outcome == Verdict.ABOVE and ours.value > _NOTICEABLE * theirs.value
        relation = {
            Verdict.BELOW: "is better than",
            Verdict.ABOVE: "is worse than" if is_worse else "is hardly different from",
            Verdict.TOO_FEW: "has too few items to be told from",
        }.get(outcome, "is not clearly different from")
        thresholds = new.record.threshold, self._record.threshold
        answers = [
            side.q_positive >= threshold.value if threshold else side.q.argmax(1)
            for side, threshold in zip(scored, thresholds, strict=True)
        ]
        flipped = counted(
            int((answers[0] != answers[1]).sum()), "flag" if thresholds[0] else "answer"
        )
        name = "ranked probability score" if metric == "rps" else "Brier score"
        return (
            f"The new model {relation} the last one: on {counted(len(groups), 'item')} that "
            f"neither was trained on, its {name} is {ours.value:.4f} against {theirs.value:.4f} "
            f"(lower is better), and {flipped} flipped."
        ), is_worse
