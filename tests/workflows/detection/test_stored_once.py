"""A person has one box, and keeps their verdict, whatever the order of verdicts, edits, imports and runs."""

import random
from collections import defaultdict
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from storage import schema
from storage.queries.boxes import proposals, verdicts
from storage.queries.boxes.verdicts import VerdictEntry
from tests.support.fixtures import act, propose, record, seed, undo
from tests.support.reruns import on_show, run_again
from workflows.exchange.merging import show_labels
from workflows.review import already_judged

OLD, NEW, NEIGHBOUR = (100, 100, 120, 150, 0.4), (101, 101, 121, 152, 0.9), (109, 100, 129, 150, 0.8)
STATE_AFTER = {"confirm": "confirmed", "reject": "rejected", "unsure": "unsure"}


def shown(store):
    return {box.id: box.state for box in on_show(store)}


def test_an_undone_box_gives_way_and_comes_back_with_a_redo(store):
    photo = seed(store, [OLD])
    undone = undo(store, act(store, "confirm", photo.frame, *photo.boxes))
    (new,) = propose(store, photo.frame, [NEW], model="later")
    assert shown(store) == {new: "waiting"}
    undo(store, undone)
    assert shown(store) == {photo.boxes[0]: "confirmed"}


@pytest.mark.parametrize("edit", [("posture", {"value": "lying"}), ("move", {"xyxy": (99, 99, 121, 151)})])
def test_an_edited_box_stands_in_for_its_twin_but_not_for_a_neighbour(store, edit):
    photo = seed(store, [OLD])
    act(store, edit[0], photo.frame, *photo.boxes, **edit[1])
    _, neighbour = propose(store, photo.frame, [NEW, NEIGHBOUR], model="later")
    assert set(shown(store)) == {*photo.boxes, neighbour}


def test_undoing_a_drawing_brings_back_the_box_that_it_hid(store):
    photo = seed(store, [])
    drawn = act(store, "add", photo.frame, -1, xyxy=OLD[:4])
    (new,) = propose(store, photo.frame, [NEW], model="later")
    assert shown(store) == {-1: "confirmed"}
    undo(store, drawn)
    assert shown(store) == {new: "waiting"}
    act(store, "add", photo.frame, -2, xyxy=NEIGHBOUR[:4])
    assert shown(store) == {new: "waiting", -2: "confirmed"}


def test_a_stale_tab_judges_the_box_that_has_taken_its_boxes_place(store):
    photo = seed(store, [OLD])
    (new,) = propose(store, photo.frame, [NEW], model="later")
    act(store, "confirm", photo.frame, new)
    stale = act(store, "reject", photo.frame, *photo.boxes, reviewer="bob")
    assert [(box.id, box.state, box.disputed) for box in on_show(store)] == [(new, "rejected", True)]
    undo(store, stale)
    assert shown(store) == {new: "confirmed"}


def test_upgrading_hides_unjudged_twins_and_nothing_else(either_store):
    store = either_store
    places = [lambda box, n=n: (box[0] + 60 * n, box[1], box[2] + 60 * n, *box[3:]) for n in range(4)]
    photo = seed(store, [at(OLD) for at in places])
    for box in photo.boxes[:2]:
        act(store, "posture", photo.frame, box, value="lying")
    act(store, "confirm", photo.frame, *photo.boxes[2:])
    new = propose(store, photo.frame, [*(at(NEW) for at in places), places[2](NEIGHBOUR)], model="later")
    with store.db.write() as db:
        db.execute(schema.boxes.update().where(schema.boxes.c.id.in_([new[0], new[1], new[3]])).values(shown=True))
        verdicts.record(db, "as 0.2.0 did", "ann", [VerdictEntry("confirm", photo.frame, new[n]) for n in (1, 3)])
    with store.db.write() as db, Operations.context(MigrationContext.configure(db)):
        import_module("storage.migrations.versions.0004_stored_once")._hide_unjudged_twins()
    waiting, confirmed = [photo.boxes[0], new[4]], [new[1], *photo.boxes[2:], new[3]]
    assert shown(store) == dict.fromkeys(waiting, "waiting") | dict.fromkeys(confirmed, "confirmed")


class World:
    """Three people, each in a row of their own, and someone who works on them in no order."""

    def __init__(self, store, number, is_video):
        self.store, self.random, self.is_video = store, random.Random(number), is_video
        self.actions, self.seen, self.drawn = [], {}, 0
        self.runs = {name: self.random.sample(range(3), self.random.choice((2, 3))) for name in ("made-up", "B", "C")}
        self.steps = dict(zip(self.runs, self.random.sample((1, 2, 3), 3), strict=True))
        if is_video:
            self.footage = record(store, self.paths("made-up"), count=7, analysed=range(0, 7, self.steps["made-up"]))
        else:
            self.footage = seed(store, [path(0) for path in self.paths("made-up").values()])

    def place(self, person, number, off=0.0):
        return 20 + 12 * number + off, 10 + 70 * person + off, 40 + 12 * number + off, 60 + 70 * person + off

    def paths(self, run):
        off = list(self.runs).index(run)
        return {each + 1: lambda n, each=each: (*self.place(each, n, off), 0.5 + off / 9) for each in self.runs[run]}

    def look(self):
        """The boxes on show, by frame and person. A tab that is left open may still act on any of them later."""
        found = defaultdict(list)
        for box in on_show(self.store):
            self.seen[box.id] = box
            found[box.frame_id, int(box.y1 // 70)].append(box)
        return found

    def any_box(self):
        return self.seen[self.random.choice(sorted(self.seen))]

    def judge(self):
        box, kind = self.any_box(), self.random.choice(("confirm", "confirm", "reject", "unsure"))
        self.actions.append(act(self.store, kind, box.frame_id, box.id, whole=self.random.random() < 0.7))
        assert [each.state for each in self.look()[box.frame_id, int(box.y1 // 70)]] == [STATE_AFTER[kind]]

    def edit(self):
        box = self.any_box()
        moved = {"xyxy": self.place(box.y1 // 70, box.number, 1.5)}
        kind, fields = self.random.choice((("posture", {"value": "lying"}), ("move", moved)))
        self.actions.append(act(self.store, kind, box.frame_id, box.id, **fields))

    def draw(self):
        box, person = self.any_box(), self.random.randrange(3)
        if not self.look()[box.frame_id, person]:
            self.drawn -= 1
            self.actions.append(act(self.store, "add", box.frame_id, self.drawn, xyxy=self.place(person, box.number)))

    def undo(self):
        """Or redo, where the action is an undo."""
        if self.actions:
            self.actions.append(undo(self.store, self.actions.pop(self.random.randrange(len(self.actions)))))

    def run(self):
        name = self.random.choice(list(self.runs))
        if self.is_video:
            run_again(self.store, self.footage, self.paths(name), range(0, 7, self.steps[name]), name)
        else:
            with self.store.db.write() as db:
                run = proposals.ensure_run(db, name, name, {})
                if known := proposals.analysis(db, self.footage.frame, run):
                    already_judged.show_run(db, self.footage.frame, run)
            if not known:
                propose(self.store, self.footage.frame, [path(0) for path in self.paths(name).values()], model=name)
        now = self.look()
        for frame in {box.frame_id for box in self.seen.values() if box.number % self.steps[name] == 0}:
            assert all(now[frame, person] for person in self.runs[name]), "someone who was found has no box"

    def import_labels(self):
        box, name = self.any_box(), str(self.random.random())
        corners = [self.place(person, box.number, 0.5) for person in self.random.sample(range(3), 2)]
        with self.store.db.write() as db:
            run = proposals.ensure_run(db, name, name, {}, "labels")
            found = [dict(zip(schema.CORNERS, xyxy, strict=True), score=1) for xyxy in corners]
            proposals.add(db, box.frame_id, run, "import", found)
            show_labels(db, box.frame_id, run, "import", self.random.random() < 0.5, False)


@pytest.mark.parametrize("number", [*range(6), *(pytest.param(n, marks=pytest.mark.slow) for n in range(6, 60))])
@pytest.mark.parametrize("is_video", [False, True], ids=["photo", "video"])
def test_no_verdict_is_lost_and_nobody_gains_a_second_box(store, is_video, number):
    world, done = World(store, number, is_video), []
    steps = [*[world.judge, world.undo, world.run] * 3, world.edit, world.draw, world.draw, world.import_labels]
    before = world.look()
    for step in world.random.choices(steps, k=25):
        done.append(step.__name__)
        step()
        after = world.look()
        assert max(map(len, after.values()), default=0) <= 1, done
        if step in (world.run, world.import_labels):
            judged = {key: box.state for key, boxes in before.items() for box in boxes if box.state != "waiting"}
            assert {key: box.state for key in judged for box in after[key]} == judged, done
        before = after
