import stat

import pytest

from storage.errors import StorageError
from storage.store import Store


@pytest.mark.parametrize("made_by_hand", [False, True])
def test_the_data_folder_is_its_owners_alone(tmp_path, made_by_hand):
    if made_by_hand:
        (tmp_path / "data").mkdir()
        (tmp_path / "data").chmod(0o775)
    assert stat.S_IMODE(Store(tmp_path / "data").folder.stat().st_mode) == 0o700


def test_a_folder_that_everyone_needs_is_refused_and_left_as_it_is(tmp_path):
    (common := tmp_path / "tmp").mkdir()
    common.chmod(0o1777)
    with pytest.raises(StorageError, match="Every user"):
        Store(common)
    assert (stat.S_IMODE(common.stat().st_mode), list(common.iterdir())) == (0o1777, [])
