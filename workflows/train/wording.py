"""What the pages and the commands say about a model. Plain text, since it holds users' names."""

from collections.abc import Collection, Mapping

from training.evaluation.bootstrap import LEAST_GROUPS, LEVEL
from training.trainer.outcome import TrainingOutcome
from workflows.labelled.pictures import PartSize
from workflows.model_choice import Choice
from workflows.names import counted
from workflows.train.comparison import HoldoutComparison
from workflows.train.registry import Record, RegisteredModel

STOCK = "This is the stock model. It was not trained on tiny people, so pictures are enlarged for it."
ENOUGH_HELD_OUT = f"people in {LEAST_GROUPS} separate frames or stretches of footage"
PART_TITLES = {"train": "To train on", "val": "To stop on", "test": "Held out"}


def size(part: PartSize) -> str:
    return f"{counted(part.frames, 'frame')} with {counted(part.people, 'person', 'people')}"


def origin(model: RegisteredModel) -> str:
    when = f"{model.created_at:%Y-%m-%d %H:%M}"
    if not (record := model.record):
        return f"Uploaded on {when}."
    outcome = record.outcome
    if model.is_learned:
        return f"Learned from verdicts on {when}, starting from {record.start}."
    took = f"{outcome.seconds / 60:.0f} min" if outcome.seconds > 90 else f"{outcome.seconds:.0f} s"
    early = ", until it no longer improved" if outcome.stopped_early else ""
    return (
        f"Trained from {record.start} on {when} by the {record.recipe} recipe:"
        f" {counted(outcome.steps, 'step')} in {took} on {outcome.device}{early}."
    )


def data(record: Record, collection_ids: Collection[int]) -> str:
    """`collection_ids` are those that still exist."""
    gone = [key for key in record.collections if key not in collection_ids]
    since = "" if not gone else " (since deleted)" if gone == record.collections else " (some since deleted)"
    return f"It learnt from {size(record.sizes['train'])} of {record.data}{since}."


def verdict(model: RegisteredModel) -> str:
    if model.record and (check := model.record.on_verdicts):
        return (
            f"{model.name} agrees better than {model.record.start} with {check.people + check.mistakes:,} held-out"
            f" verdicts: the squared error of its scores is {check.new_error:.2f}, against {check.old_error:.2f}."
        )
    if not model.record or not (comparison := model.record.comparison):
        return f"{model.name} was not compared on held-out frames, so nothing shows whether it is better."
    old, held_out = model.record.old, size(PartSize(comparison.new.pictures, comparison.new.people))
    return {
        "better": f"{model.name} is better than {old} on the held-out {held_out}.",
        "not better": f"{model.name} is not better than {old} on the held-out {held_out}.",
        "unclear": f"{model.name} scores higher than {old}, but the held-out {held_out} are too few to be sure of it.",
        "too little": (
            f"Too little is held out to tell whether {model.name} is better than {old}: {held_out},"
            f" where it takes {ENOUGH_HELD_OUT}."
        ),
    }[comparison.verdict]


def reach(keys: Collection[int | None], places: Mapping[int | None, str], choices: Mapping[int | None, Choice]) -> str:
    """Which collections would use a model that is adopted for these places."""
    names = [f"“{places[key]}”" for key in places if key and (key in keys or (None in keys and not choices[key].id))]
    return f"It will be used for {', '.join([*names, *['every new collection'] * (None in keys)])}."


def measures(comparison: HoldoutComparison) -> dict[str, tuple[float, float]]:
    """Each as old and new."""
    names = {"AP50": "ap50", "Recall": "recall", "F1": "f1"}
    return {title: (getattr(comparison.old, name), getattr(comparison.new, name)) for title, name in names.items()}


def footnote(record: Record, comparison: HoldoutComparison) -> str:
    new = f"{comparison.new.threshold:.2f} for the new model"
    old = (
        f"and {comparison.old.threshold:.2f} for {record.old}"
        if comparison.old.recall
        else f"({record.old} finds nobody)"
    )
    line = f"Recall, F1 and the people gained and lost are at the confidence with the best F1: {new} {old}."
    if not comparison.interval:
        return line
    low, high = comparison.interval
    return f"The change in AP50 has a {LEVEL:.0%} interval of {low:+.3f} to {high:+.3f}. {line}"


def clusters(outcome: TrainingOutcome) -> str:
    scale = f". The enlargement is {outcome.enlargement:g}x" if outcome.enlargement else ""
    return (
        f"K-means found {counted(len(outcome.clusters), 'typical box', 'typical boxes')}, with a mean IoU of"
        f" {outcome.mean_iou:.2f}{scale}. YOLO11 has no anchor boxes: the clusters only set each level's box prior"
        " and the enlargement. In RetinaNet and Faster R-CNN they become anchors."
    )
