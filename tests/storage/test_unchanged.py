from storage.store import Store
from storage.unchanged import while_unchanged


def test_an_answer_is_worked_out_again_after_any_commit_and_not_before(either_store):
    store, other, asked = either_store, Store(either_store.folder), []

    @while_unchanged
    def setting(store, name):
        asked.append(name)
        return store.setting(name, "none")

    assert [setting(store, "a"), setting(store, "a"), setting(store, "b")] == ["none"] * 3
    # Any commit on a PostgreSQL server counts, such as its own upkeep's.
    assert asked == ["a", "b"] or store.db.is_shared
    for value, writer in (("own", store), ("another's", other)):
        writer.set_setting("a", value)
        assert setting(store, "a") == setting(other, "a") == value
