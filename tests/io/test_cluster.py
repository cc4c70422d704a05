import os
import signal

import anndata as ad
import gateforest as gf
import h5py
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin

from tests.io import layouts
from tests.io.test_stored import assert_same_run, classify, load, save

pytestmark = [
    pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning"),
    pytest.mark.filterwarnings("ignore:.*([Zz]arr|Consolidated metadata):UserWarning"),
]


class StopOne(SchedulerPlugin):
    """Kills the first worker that is handed a block to vote on, and notes who finishes the votes."""

    def __init__(self, scheduler, processes):
        self.scheduler, self.processes, self.stopped, self.voters = scheduler, processes, None, set()

    def transition(self, key, start, finish, *args, **kwargs):
        if "_vote" not in str(key):
            return
        if finish == "processing" and self.stopped is None:
            self.stopped = self.scheduler.tasks[key].processing_on.address
            os.kill(self.processes[self.stopped], signal.SIGKILL)
        if finish == "memory":
            self.voters.add(kwargs["worker"])


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **settings
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def data(monkeypatch):
    monkeypatch.setattr("gateforest.data.modality.BLOCK_ROWS", 200)
    return layouts.typed(gf.datasets.simulate(600))


def test_labels_are_unchanged_when_a_worker_dies(tmp_path, client, data):
    path = save(data, tmp_path / "a.h5ad")
    scheduler = client.cluster.scheduler
    plugin = StopOne(scheduler, client.run(os.getpid))
    scheduler.add_plugin(plugin)
    classify(path)
    assert plugin.stopped is not None and plugin.stopped not in scheduler.workers
    assert plugin.voters - {plugin.stopped}
    classify(data)
    assert_same_run(load(path), data)


def test_workers_read_zarr_and_dask_arrays(tmp_path, client, data):
    zarr = gf.read_backed(save(data, tmp_path / "a.zarr"))
    with h5py.File(save(data, tmp_path / "a.h5ad")) as file:
        chunked = ad.experimental.read_elem_lazy(file["X"], chunks=(170, -1))
    persisted = ad.AnnData(chunked.persist(), data.obs.copy(), data.var.copy())
    model = classify(data)
    for stored in (zarr, persisted):
        tasks = client.cluster.scheduler.n_tasks
        gf.tl.predict(stored, model, verbose=False)
        assert client.cluster.scheduler.n_tasks > tasks
        assert_same_run(stored, data)
