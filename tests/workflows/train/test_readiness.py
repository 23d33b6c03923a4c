from tests.support.learning import photo
from workflows.labelled.pictures import PartSize
from workflows.train import readiness


def test_readiness_says_what_is_lacking(store):
    collection = photo(store, 0, complete=False).collection
    assert readiness.of(store, [collection]).level == "nothing"
    for number in range(1, 8):
        photo(store, number)
    assert "Complete more frames, above all in “Beach”" in readiness.of(store, [collection]).advice
    for number in range(8, 35):
        photo(store, number)
    ready = readiness.of(store, [collection])
    assert (ready.level, ready.complete, ready.sizes["test"]) == ("few", 34, PartSize(5, 40))
