import os
import signal
import threading
import time
from contextlib import nullcontext, suppress

import dask
import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

import leftout
from leftout.caching import cached_property
from leftout.errors import TrainingError
from leftout.learners import dask as clusters
from leftout.learners.progress import advance, checkpoint
from leftout.learners.threads import libraries
from leftout.learners.workers import Workers, working


def test_a_failure_stops_the_other_threads():
    running = threading.Event()

    def work(shared, piece):
        if piece:
            running.wait()
            raise KeyError(piece)
        running.set()
        while True:
            checkpoint()

    with pytest.raises(KeyError):
        list(Workers(2, lambda share: None).map(work, None, [0, 1]))


def test_progress_adds_up_to_one():
    shares = []
    assert (
        len(list(Workers(2, shares.append).map(lambda _, share: advance(share), None, [0.3, 5])))
        == 2
    )
    assert sum(shares) == pytest.approx(1)


def test_an_analysis_reports_its_progress_in_small_steps(linear_table, monkeypatch):
    shares = []
    monkeypatch.setattr(
        "leftout.learners.workers.progress_bar", lambda shown: nullcontext(shares.append)
    )
    leftout.importance(linear_table, "y")
    assert 0.85 < sum(shares) <= 1 + 1e-9
    assert max(shares) < 0.1


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_gives_the_local_table_even_if_a_worker_is_killed(
    client, linear_table, monkeypatch
):
    def run():
        learner = leftout.AugmentedNetwork(steps=100)
        return leftout.importance(linear_table, "y", learner=learner, repeats=2).table()

    local, killed, on_cluster = run(), [], clusters.Cluster.map

    def kill_the_first_holder_of_the_data(self, *arguments):
        for outcome in on_cluster(self, *arguments):
            if not killed:
                holders = max(client.who_has().values(), key=len)
                killed.append(client.run(os.getpid, workers=holders[:1])[holders[0]])
                os.kill(killed[0], signal.SIGKILL)
            yield outcome

    monkeypatch.setattr(clusters.Cluster, "map", kill_the_first_holder_of_the_data)
    with joblib.parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(run(), local)
    assert killed


@pytest.mark.parametrize(("lost", "message"), [("worker", "no worker"), ("scheduler", "was lost")])
def test_a_cluster_that_goes_away_gives_a_short_message(monkeypatch, lost, message):
    monkeypatch.setattr(clusters, "SECONDS_BETWEEN_CHECKS", 0.1)
    monkeypatch.setattr(clusters, "SECONDS_WITHOUT_WORKERS", 0.3)
    options = {"processes": False, "threads_per_worker": 1, "dashboard_address": None}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        LocalCluster(n_workers=1, **options) as cluster,
        Client(cluster, timeout=1) as client,
        joblib.parallel_config(backend="dask"),
    ):
        outcomes = Workers(None, lambda share: None).map(_nap, None, range(50))
        next(outcomes)
        client.sync((cluster.workers[0] if lost == "worker" else cluster.scheduler).close)
        with pytest.raises(TrainingError, match=message):
            list(outcomes)


def _nap(shared, piece):
    time.sleep(0.1)


def test_ctrl_c_starts_no_further_fit_of_an_estimator(linear_table, request):
    # A shell starts background jobs with this signal ignored.
    started, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    class Interrupted(LinearRegression):
        def fit(self, X, y):
            started.append(1)
            if len(started) == 3:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                time.sleep(1)
            return super().fit(X, y)

    with pytest.raises(KeyboardInterrupt):
        leftout.importance(linear_table, "y", learner=Interrupted(), n_jobs=1)
    assert len(started) == 3


def test_joblibs_number_of_jobs_is_obeyed():
    def threads(**configuration):
        meeting = threading.Barrier(2, timeout=0.5)

        def work(shared, piece):
            with suppress(threading.BrokenBarrierError):
                meeting.wait()
            return threading.get_ident()

        with joblib.parallel_config(**configuration):
            return len(set(Workers(None, lambda share: None).map(work, None, [0, 1])))

    assert [threads(n_jobs=1), threads(n_jobs=2)] == [1, 2]


def test_blas_gets_its_threads_back_when_two_questions_overlap():
    def threads():
        return {library["num_threads"] for library in libraries("blas").info()}

    with threadpool_limits(2, user_api="blas"):
        first, second = working(1, False), working(1, False)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def _work_within_a_task():
    return len(list(Workers(None, lambda share: None).map(_nap, None, [0, 1])))


def test_an_analysis_within_a_task_leaves_its_thread_to_its_own_pieces():
    """As in `cross_val_score` of a pipeline with `ImportanceSelector`."""
    options = {"processes": False, "threads_per_worker": 2, "dashboard_address": None}
    with (
        LocalCluster(n_workers=1, **options) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        tasks = [joblib.delayed(_work_within_a_task)() for _ in range(3)]
        assert joblib.Parallel(n_jobs=2, batch_size=1, timeout=30)(tasks) == [2, 2, 2]


def test_two_threads_compute_the_cached_properties_of_their_own_objects_at_once():
    both_inside = threading.Barrier(2, timeout=20)

    class Fold:
        @cached_property
        def place(self):
            return both_inside.wait()

    with working(2, False) as workers:
        places = workers.map(lambda _, fold: fold.place, None, [Fold(), Fold()])
        assert sorted(places) == [0, 1]
