import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from astgen.search.parallel import choose_shard_count


def get_blas_thread_counts():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_a_sharded_batch_gives_the_answers_of_one_thread_and_restores_blas(model, pairs):
    texts = [pair["text"] for pair in pairs]
    with threadpool_limits(1):
        assert choose_shard_count(len(texts)) == 1
        expected = [[(best.code, best.score) for best in result] for result in model.stream(texts, top=2)]
    with threadpool_limits(2, "blas"):
        assert choose_shard_count(len(texts)) == 2
        results = list(model.stream(texts, top=2))
        assert set(get_blas_thread_counts()) == {2}
    assert [[(best.code, pytest.approx(best.score, abs=1e-3)) for best in result] for result in results] == expected
