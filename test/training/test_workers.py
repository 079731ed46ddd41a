import itertools
import os

import pytest

from lp_attention.core.errors import InputError
from lp_attention.training.faces import workers

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture(autouse=True)
def two_workers_with_small_slots(monkeypatch):
    monkeypatch.setattr(workers, "spare_cores", lambda: 2)
    monkeypatch.setattr(workers, "_SLOT_BYTES", 4096)


def test_results_keep_their_order_also_when_they_outgrow_their_slots():
    sizes = [9000, 3, 2000, 0, 5000] * 4
    results = list(workers.mapped(lambda size: (os.getpid(), b"x" * size), sizes))
    assert [len(data) for _, data in results] == sizes
    assert os.getpid() not in {pid for pid, _ in results}


def test_endless_items_are_read_only_a_little_ahead():
    items = itertools.count()
    results = workers.mapped(abs, items)
    assert [next(results) for _ in range(10)] == list(range(10))
    results.close()
    assert next(items) < 20


def test_a_workers_error_reaches_the_caller():
    def refuse(name):
        raise InputError(f"{name}: not an image.")

    with pytest.raises(InputError, match="a: not an image"):
        list(workers.mapped(refuse, "ab"))
