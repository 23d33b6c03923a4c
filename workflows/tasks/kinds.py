"""Every kind of task, by the name that is stored."""

from dataclasses import dataclass, replace

from storage.queries import tasks


@dataclass(frozen=True)
class Kind:
    """How a kind of task is run.

    `module` has `run_task(store, asked, task)`, which returns the result: a dict that JSON can hold. After a crash it
    is called again from the start. A result's "file" names one in `task.folder` for the user to download.
    """

    module: str
    # A worker does one task of a queue at a time. Without a queue, the command that began the task does it.
    queue: str | None
    # Its memory then comes back, its models never meet the worker's networks, and a cancel stops it at once.
    own_process: bool = False
    # It goes on from what is in its folder after a crash. Any other starts with an empty one.
    keeps_folder: bool = False
    # It needs what only the machine that asked may have, such as weights.
    tied_to_machine: bool = False
    # Its result must go when the footage does.
    holds_pictures: bool = False
    # Nobody waits for it, so its process has a low priority.
    background: bool = False


_TRAINING = Kind("workflows.train.task", "train", own_process=True, keeps_folder=True)
_STUDY = replace(_TRAINING, module="workflows.studies.task")

KINDS = {
    tasks.TRAINING: _TRAINING,
    tasks.COMMAND_TRAINING: replace(_TRAINING, queue=None, own_process=False),
    tasks.STUDY: _STUDY,
    tasks.COMMAND_STUDY: replace(_STUDY, queue=None, own_process=False),
    tasks.LEARNING: Kind(
        "workflows.learn.training_round", "learn", own_process=True, keeps_folder=True, background=True
    ),
    tasks.SEARCH: Kind("workflows.learn.search_task", "search", own_process=True, background=True),
    "export": Kind("workflows.exchange.export_task", "export", holds_pictures=True),
    "clip": Kind("workflows.video.clips", "clip", holds_pictures=True),
    tasks.COMPARISON: Kind("workflows.compare.running", "compare", own_process=True, holds_pictures=True),
    "import": Kind("workflows.exchange.import_task", "import"),
    "audit": Kind("workflows.audit.task", "audit", tied_to_machine=True),
}
