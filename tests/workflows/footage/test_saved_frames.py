import os

import pytest

from storage.errors import NotFound
from storage.media import hashed
from tests.support.fixtures import act, record
from workflows.footage import pixels, saved_frames


@pytest.fixture
def video(store):
    return record(store, {1: lambda n: (10 + 20 * n, 100, 20 + 20 * n, 130, 0.9)})


def unplug(video):
    pixels.let_go()
    video.file.unlink()


def test_a_video_in_a_folder_is_not_copied_until_it_is_judged(store, video):
    saved_frames.save_judged(store)
    assert not (store.folder / "media").exists()
    unplug(video)
    with pytest.raises(NotFound, match=r"gate\.mp4 cannot be read"):
        pixels.of_frame(store, video.frames[3])


@pytest.mark.parametrize("png_bytes_a_pixel", [1e-3, 1.5], ids=["frame by frame", "the whole video"])
def test_a_judged_frame_outlives_the_users_file(store, video, monkeypatch, png_bytes_a_pixel):
    monkeypatch.setattr(saved_frames, "PNG_BYTES_A_PIXEL", png_bytes_a_pixel)
    analysed = pixels.of_frame(store, video.frames[3])
    act(store, "confirm", video.frames[3], video.tracks[1][3])
    saved_frames.save_judged(store)
    unplug(video)
    assert (pixels.of_frame(store, video.frames[3]) == analysed).all()
    assert (store.folder / "media" / "frames").exists() == (png_bytes_a_pixel < 1)


def test_a_touched_file_still_serves_but_a_changed_one_does_not(store, video):
    os.utime(video.file)
    assert pixels.of_frame(store, video.frames[0]).shape == (240, 320, 3)
    video.file.write_bytes(video.file.read_bytes()[::-1])
    os.utime(video.file, (5, 5))
    with pytest.raises(NotFound, match="has changed"):
        pixels.of_frame(store, video.frames[0])


@pytest.mark.parametrize("png_bytes_a_pixel", [1e-3, 1.5], ids=["a kept frame", "the stored copy"])
def test_adding_a_video_again_repairs_what_is_kept_of_it(store, video, monkeypatch, png_bytes_a_pixel):
    monkeypatch.setattr(saved_frames, "PNG_BYTES_A_PIXEL", png_bytes_a_pixel)
    act(store, "confirm", video.frames[3], video.tracks[1][3])
    saved_frames.save_judged(store)
    (file,) = (path for path in (store.folder / "media").rglob("*") if path.is_file())
    sound = file.read_bytes()
    file.write_bytes(sound[:100])
    saved_frames.repair(store, hashed(video.file))
    assert (file.read_bytes(), video.file.exists()) == (sound, True)
