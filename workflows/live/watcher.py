"""The live pipeline, the same for every kind of camera: find, track, alert, store, show."""

import hashlib
import io
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import compress

import numpy as np
from filelock import FileLock, Timeout
from PIL import Image

from base.errors import BadRequest, GpuLost, UserError
from detector.crops import Pixels
from detector.detail import VIDEO_FLOOR
from detector.finder import Finder
from detector.people import People
from detector.posture.reader import PostureReader
from detector.posture.rules import is_likely
from detector.posture.walking import allowing_for_walk
from detector.search.scene import Scene
from detector.tracking import Tracker
from models.opencv import cv2
from models.weights import Weights
from storage.errors import NotFound, StorageError
from storage.queries.boxes import proposals
from storage.store import Store
from workflows.detection.analysed_frames import AnalysedFrame
from workflows.footage import pictures
from workflows.live import cap, crowd, fallen, health
from workflows.live.crowd import Crowd, Person, ZoneEntry
from workflows.live.feeds.feed import Feed, FeedEnded, LiveFrame
from workflows.live.health import Health
from workflows.live.model_updates import ModelUpdates
from workflows.live.notifier import Notifier
from workflows.live.recorder import Recorder
from workflows.live.setup import Setup
from workflows.live.status_files import StatusWriter
from workflows.review.views import JsonObject
from workflows.video import zones

JPEG = [cv2.IMWRITE_JPEG_QUALITY, 92]
REFRESH_S = 2.0  # Between searches of the whole picture, only what has changed is searched.
REPORT_EVERY_S = 0.5
ACCOUNT_EVERY_S = 2.0
POSTURE_EVERY_S = 3.0
POSTURES_A_SECOND = 3
QUIET_S = 5.0
ENTRY_SHOWN_S = 120.0

_Found = tuple[LiveFrame, bytes, Pixels, People]


def watch(store: Store, setup: Setup, feed: Feed, tell: Callable[[JsonObject], None] = lambda status: None) -> None:
    """Until the feed ends. `tell` gets the same reports as the status file, which after an error says what it was."""
    writer = StatusWriter(store, setup.camera)
    lock = store.folder / "live" / f"{hashlib.sha256(setup.camera.encode()).hexdigest()[:16]}.lock"
    try:
        try:
            with FileLock(lock, blocking=False), Notifier(setup) as notifier, suppress(FeedEnded, KeyboardInterrupt):
                with suppress(GpuLost):
                    Watcher(store, setup, writer, tell, notifier).run(feed)
                # The card now fails its check, so this uses the CPU.
                Watcher(store, setup, writer, tell, notifier).run(feed)
        except Timeout:
            raise BadRequest("A camera of this name is being watched already. Give this one another name.") from None
    except (UserError, OSError) as error:
        writer.post(alarm=str(error).rstrip("."), alarmSince=time.time(), ended=True, starting=None)
        writer.show(None)
        raise
    writer.remove()


class Watcher:
    def __init__(
        self, store: Store, setup: Setup, writer: StatusWriter, tell: Callable[[JsonObject], None], notifier: Notifier
    ) -> None:
        self._store, self._setup, self._writer, self._tell, self._notifier = store, setup, writer, tell, notifier
        self._jpeg: bytes | None = None
        cap.cap_bytes()  # A bad setting is refused before the slow start.
        detector, pose = setup.models.detector, setup.models.pose
        self._use(detector, Finder(detector, lambda line: writer.post(starting=line)))
        self._updates = ModelUpdates(store, setup)
        self._postures = pose and PostureReader(pose)
        if self._postures:  # Loaded now, so that the first person to appear does not wait for it.
            self._postures.read(np.zeros((256, 256, 3), np.uint8), np.array([[64.0, 0, 192, 256]]))
        self._health, self._tracker, self._crowd = Health(time.time()), Tracker(), Crowd()
        self._entries: deque[ZoneEntry] = deque(maxlen=10 * crowd.MOST_ENTRIES)
        self._analysed: deque[float] = deque(maxlen=30)
        self._reported_at = self._accounted_at = self._read_at = 0.0
        self._unstored: str | None = None

    def _use(self, detector: Weights, finder: Finder) -> None:
        """A recording has one run, so each model begins its own."""
        pose = self._setup.models.pose
        settings = {"live": True, "floor": VIDEO_FLOOR, "detail": self._setup.detail, "pose": pose and pose.sha256}
        with self._store.db.write() as db:
            self._run_id = proposals.ensure_run(db, detector.name, detector.sha256, settings)
        self._model, self._finder, self._scene, self._scene_at = detector.name, finder, Scene(), 0.0
        self._recorder: Recorder | None = None

    def _is_quiet(self) -> bool:
        lately = (person for person in self._crowd.known.values() if time.time() - person.seen_at < QUIET_S)
        return all(person.best < cap.LIKELY_SCORE for person in lately)

    def _end_recording(self) -> None:
        if self._recorder:
            with suppress(NotFound):
                self._account(self._recorder, time.time())
                self._recorder.join_pieces(time.time(), last=True)

    def run(self, feed: Feed) -> None:
        """The network starts on the newest picture while the one before is tracked, stored and shown."""
        searching: Future[_Found] | None = None
        try:
            with ThreadPoolExecutor(1, "finder") as pool:
                while True:
                    found = searching and searching.result()
                    if update := self._updates.take(self._is_quiet()):
                        self._end_recording()
                        self._use(*update)
                        found = None
                    picture = feed.take(0 if found else REPORT_EVERY_S)
                    searching = picture and pool.submit(self._find, picture)
                    try:
                        if found:
                            self._follow(*found)
                        if found or not picture:
                            self._report(feed)
                    except NotFound:  # A user has deleted the recording. Watching goes on in a new one.
                        self._recorder = None
        finally:
            self._end_recording()

    def _find(self, picture: LiveFrame) -> _Found:
        """In what the JPEG file decodes to: the pixels that are analysed must be the pixels that are reviewed."""
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2BGR), JPEG)[1].tobytes()
        rgb = np.asarray(Image.open(io.BytesIO(jpeg)))
        if abs(picture.at - self._scene_at) >= REFRESH_S:
            self._scene, self._scene_at = Scene(), picture.at
        return picture, jpeg, rgb, self._finder.find_in_video([rgb], self._setup.detail, self._scene)[0]

    def _follow(self, picture: LiveFrame, jpeg: bytes, rgb: Pixels, people: People) -> None:
        # Times must rise even if the machine's clock is set back.
        at = max(picture.at, self._analysed[-1] + 0.001) if self._analysed else picture.at
        size_wh = rgb.shape[1], rgb.shape[0]
        likely = people.xyxy[people.score >= cap.LIKELY_SCORE] / (size_wh * 2)
        is_back = self._health.see(at, health.sample(picture.rgb), likely, picture.keyframe_at)
        recorder = self._recorder_for(at, size_wh, is_back)
        numbers = self._tracker.update(at - recorder.began, rgb, people).tolist()
        people = self._tracker.steadied(people, numbers)
        strangers = [number for number in numbers if number not in self._crowd.known]
        present = self._crowd.meet(at, numbers, people)
        self._learn_verdicts(recorder, strangers)  # A post that was rejected hours ago comes back with its number.

        unrejected = np.array([person.state != "rejected" for person in present], np.bool_)
        counted = unrejected & ~zones.left_out(recorder.zones, people.xyxy, recorder.size_wh)
        watched, found = list(compress(present, counted)), people[counted]
        self._read_postures(at, rgb, watched, found)
        entered = crowd.entries(at, watched, found, recorder.zones, recorder.size_wh)
        if self._health.trouble(at) != health.FROZEN:
            entered += fallen.alerts(at, watched, found)
        self._entries += entered
        self._jpeg = jpeg
        trouble, count = self._health.trouble(at), recorder.count
        is_entry = any(entry.score >= cap.LIKELY_SCORE for entry in entered)
        # Events tells who was down from the readings that are stored.
        is_entry |= any(one.read_at == at and one.reading[0] == "lying" and one.lying.is_in_doubt() for one in watched)
        # Whoever stands in a frozen picture is not known to be there still.
        if is_entry or (trouble != health.FROZEN and self._crowd.wants_stored(at, watched, found)):
            self._keep(recorder, at, jpeg, rgb, people[unrejected], list(compress(numbers, unrejected)))
        if trouble != health.FROZEN:
            tracks = [person.track for person in watched]
            recorder.trail.see(at - recorder.began, tracks, found, recorder.zones, pictured=recorder.count > count)
        if not self._unstored:
            recorder.cover(self._health.alive_at if trouble else at)
        self._analysed.append(at)
        self._health.excuse(time.time() - at)
        if self._writer.is_viewed:
            self._writer.show({"picture": pictures.data_url(jpeg), "at": at, "boxes": _boxes(watched, found)})
        if entered:
            self._reported_at = 0

    def _recorder_for(self, at: float, size_wh: tuple[int, int], is_back: bool) -> Recorder:
        setup = self._setup
        if self._recorder and self._recorder.suits(size_wh, at):
            if not is_back:
                return self._recorder
            self._recorder.start_stretch(at)
        else:
            if self._recorder:
                self._recorder.account(at)
                self._recorder.join_pieces(at, last=True)
            self._recorder = Recorder(self._store, setup.camera, setup.collection, self._run_id, size_wh, at)
        self._tracker, self._crowd = Tracker(), Crowd()
        return self._recorder

    def _account(self, recorder: Recorder, now: float) -> None:
        """The moment that an analysis takes is no gap."""
        recorder.account(self._analysed[-1] if self._analysed and not self._health.trouble(now) else now)

    def _learn_verdicts(self, recorder: Recorder, numbers: Sequence[int]) -> None:
        for number, (track, state) in recorder.track_states(numbers).items() if numbers else ():
            self._crowd.known[number].track, self._crowd.known[number].state = track, state

    def _read_postures(self, at: float, rgb: Pixels, present: Sequence[Person], people: People) -> None:
        """Those who have waited longest go first, at a pace that a crowd cannot raise."""
        likely = np.flatnonzero(is_likely(people.xyxy, people.score)).tolist()
        closely = (one.lying.is_in_doubt(score) for one, score in zip(present, people.score.tolist(), strict=True))
        every_s = [fallen.READ_EVERY_S if each else POSTURE_EVERY_S for each in closely]
        due = sorted(
            (row for row in likely if at - present[row].read_at >= every_s[row]),
            key=lambda row: present[row].read_at,
        )
        due = due[: int(min(at - self._read_at, 2) * POSTURES_A_SECOND)]
        if self._postures and due:
            self._read_at = at
            for row, reading in zip(due, self._postures.read(rgb, people.xyxy[due]), strict=True):
                present[row].reading, present[row].read_at = reading, at

    def _keep(
        self, recorder: Recorder, at: float, jpeg: bytes, rgb: Pixels, people: People, numbers: list[int]
    ) -> None:
        present = [self._crowd.known[number] for number in numbers]
        # Stored readings vote on who is down, so one is repeated only for a person's card.
        readings = [
            person.reading
            if at - person.read_at < POSTURE_EVERY_S
            and (person.read_at > person.stored_at or score > person.stored_score)
            else (None, None)
            for person, score in zip(present, people.score.tolist(), strict=True)
        ]
        readings = allowing_for_walk(readings, people.xyxy, self._tracker.velocities(numbers))
        seen = AnalysedFrame(recorder.count, at - recorder.began, rgb, people, readings, numbers)
        try:
            self._crowd.note_stored(at, present, people, recorder.keep(seen, jpeg, self._finder.engine_name))
        except NotFound:
            raise
        except StorageError as error:
            self._unstored = f"Nobody is being stored. {error}".rstrip(".")
        else:
            if self._unstored:
                recorder.start_stretch(at)
                self._tracker, self._crowd, self._unstored = Tracker(), Crowd(), None

    def _report(self, feed: Feed) -> None:
        if abs((now := time.time()) - self._reported_at) < REPORT_EVERY_S:
            return
        self._reported_at, recorder = now, self._recorder
        if recorder and abs(now - self._accounted_at) >= ACCOUNT_EVERY_S:
            self._accounted_at = now
            self._account(recorder, now)
            recorder.join_pieces(now)
        if recorder:
            self._learn_verdicts(recorder, list(self._crowd.known))
        if not self._writer.is_viewed:
            self._writer.show(None)
        alarm = self._health.trouble(now)
        recent = [at for at in self._analysed if now - at < 10]
        fresh = [entry for entry in self._entries if now - entry.raised_at < ENTRY_SHOWN_S]
        status: JsonObject = {
            "starting": None,
            "alarm": f"{alarm}: {feed.trouble}" if alarm and feed.trouble else alarm or self._unstored,
            "alarmSince": self._health.alive_at if alarm else None,
            "fps": len(recent) / (now - recent[0]) if len(recent) > 1 and now > recent[0] else 0,
            "model": self._model,
            "engine": self._finder.engine_name,
            "unsent": self._notifier.trouble,
            "entries": [
                {name: getattr(entry, name) for name in ("serial", "zone", "score", "size", "text", "down")}
                | {"at": entry.raised_at}
                for entry in sorted(fresh, key=lambda entry: (entry.down, entry.score))[-crowd.MOST_ENTRIES :]
            ],
        }
        if recorder:
            status |= {"source": recorder.source_id, "cameraId": recorder.camera_id, "size": recorder.size_wh}
            status |= {"zones": [zone.model_dump() for zone in recorder.zones], "trimmed": recorder.trimmed}
        self._writer.post(**status)
        self._tell(status)
        self._notifier.tell(status, self._jpeg)


def _boxes(present: Sequence[Person], people: People) -> list[JsonObject]:
    return [
        {"xyxy": xyxy, "score": score, "track": person.track, "state": person.state, "posture": person.reading[0]}
        for person, xyxy, score in zip(present, people.xyxy.tolist(), people.score.tolist(), strict=True)
    ]
