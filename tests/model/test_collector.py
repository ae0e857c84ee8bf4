import gc
import weakref

from geozarr_explore.model.collector import without_collection


class Cycle:
    def __init__(self):
        self.me = self


def test_the_collector_is_left_as_it_was_and_still_frees_what_was_made():
    frozen = gc.get_freeze_count()
    with without_collection():
        made = [Cycle() for _ in range(150_000)]
    first = weakref.ref(made[0])
    del made
    gc.collect()
    assert (gc.isenabled(), gc.get_freeze_count(), first()) == (True, frozen, None)
