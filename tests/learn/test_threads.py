from concurrent.futures import ThreadPoolExecutor
from unittest.mock import DEFAULT, Mock

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from logreg_core import estimators
from logreg_core.learn import threads
from tests.learn.helpers import SIX_ROWS


def get_thread_counts():
    """Return the thread counts of NumPy's BLAS. SciPy has its own, which training does not use."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return {blas.num_threads for blas in libraries if "numpy" in blas.filepath}


def set_thread_count(count):
    """Set the limit in a temporary thread: threadpoolctl ignores other threads until it exits."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(threadpool_limits, count, "blas").result()


@pytest.fixture(autouse=True)
def two_threads():
    if not get_thread_counts():
        pytest.skip("This NumPy's BLAS has no thread count to set.")
    original = max(get_thread_counts())
    set_thread_count(2)
    if get_thread_counts() != {2}:
        pytest.skip("This NumPy's BLAS cannot run on two threads.")
    yield
    set_thread_count(original)


def test_the_limit_works_in_a_second_thread_while_the_first_is_alive():
    get_limited_counts = threads.limit_blas_threads()(get_thread_counts)
    assert get_limited_counts() == {1}
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(get_limited_counts).result() == {1}
    assert get_thread_counts() == {2}


def test_overlapping_callers_restore_the_thread_count():
    first, second = threads.limit_blas_threads(), threads.limit_blas_threads()
    first.__enter__()
    with second:
        assert get_thread_counts() == {1}
        first.__exit__(None, None, None)
    assert get_thread_counts() == {2}


def test_an_estimator_trains_on_one_thread(monkeypatch):
    thread_counts = []

    def record_thread_counts(*args):
        thread_counts.append(get_thread_counts())
        return DEFAULT  # the mock then calls the real function

    spy = Mock(wraps=estimators.fit, side_effect=record_thread_counts)
    monkeypatch.setattr(estimators, "fit", spy)
    estimators.LogisticClassifier().fit(*SIX_ROWS)
    assert thread_counts == [{1}]
