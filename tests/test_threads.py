from gateforest.threads import repeatable
from threadpoolctl import threadpool_info, threadpool_limits


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_work_that_overlaps_keeps_blas_to_one_thread_and_leaves_it_as_it_was():
    with threadpool_limits(2):
        first, second = repeatable(None), repeatable(None)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}
