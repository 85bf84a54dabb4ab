"""A real scheduler and two worker processes give what a local run gives."""

import json
import os
import signal
import subprocess
import sys

import pytest
from distributed import Client

from support.probed import CASES, chosen, probed_design
from support.processes import UALINK, lines_in, simulators_in, wait_for
from support.unruly import BOTH, unruly_design
from ualink.conformance.design import open_design
from ualink.conformance.runner import Options, run_suite
from ualink.conformance.workers.cluster import ClusterError, ClusterWorkers

pytestmark = pytest.mark.rtl


class Cluster:
    def __init__(self, folder):
        self.folder, found = folder, folder / "scheduler.json"
        common = "--scheduler-file", str(found), "--host", "127.0.0.1", "--no-dashboard"
        own = "--port", "0", "--dashboard-address", "127.0.0.1:0"
        self.scheduler = self._start("scheduler", *common, *own)
        options = "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"
        self.workers = [self._start("worker", *common, *options) for _ in range(2)]
        with Client(scheduler_file=str(found), set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            self.options = "--scheduler", client.scheduler.address

    def _start(self, *words):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *words],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "cluster").mkdir()
    started = Cluster(tmp_path / "cluster")
    yield started
    for process in (*started.workers, started.scheduler):
        process.kill()
        process.wait()


def start(tmp_path, out, *words):
    command = [*UALINK, *words, "--json", "--out", out]
    return subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)


def finished(process, status):
    text = process.communicate()[0]
    assert process.returncode == status, text
    record = json.loads(text.replace("remote/", "local/"))
    for case in record.get("cases", ()):
        del case["seconds"]
    return record


def test_results_equal_a_local_runs_even_if_a_worker_is_killed(cluster, tmp_path):
    design, ids = probed_design(tmp_path)
    words = "mutate", design, *CASES, *chosen(ids, *[name for name in ids if name != "spins"])
    mutants = finished(start(tmp_path, "local", *words, "-j", "1"), 0)
    assert finished(start(tmp_path, "remote", *words, *cluster.options), 0) == mutants

    words = "conform", "completer", "--bug", "tag_top_bit_dropped", *CASES, "--seeds", "3"
    words += "--capture", "--waves"
    local = finished(start(tmp_path, "local", *words, "-j", "1"), 1)
    process = start(tmp_path, "remote", *words, *cluster.options)
    wait_for(lambda: len(simulators_in(cluster.folder)) == 2)
    cluster.workers[0].kill()
    assert finished(process, 1) == local
    failure = next(case for case in local["cases"] if case["status"] == "failed")
    sent_back = tmp_path / failure["capture"].replace("local/", "remote/")
    assert sent_back.read_bytes() == (tmp_path / failure["capture"]).read_bytes()
    assert sent_back.with_name("waves.fst").stat().st_size > 1000
    wait_for(lambda: not simulators_in(tmp_path), 30)


@pytest.mark.parametrize("loses_scheduler", [False, pytest.param(True, marks=pytest.mark.campaign)])
def test_an_interrupt_or_a_lost_scheduler_leaves_a_report(loses_scheduler, cluster, tmp_path):
    design = unruly_design(tmp_path, "spin", hang_seconds=600)
    process = start(tmp_path, "out", "conform", design, "-k", BOTH, *cluster.options)
    wait_for(lambda: lines_in(tmp_path / "out/cases.jsonl") and simulators_in(tmp_path))
    if loses_scheduler:
        cluster.scheduler.kill()
        assert "was lost" in finished(process, 2)["errors"][0]
        wait_for(lambda: not simulators_in(tmp_path), 60)
    else:
        process.send_signal(signal.SIGINT)
        assert finished(process, 2)["errors"] == ["Interrupted after 1 of 2 cases."]
    assert len(json.loads((tmp_path / "out/results.json").read_bytes())["cases"]) == 1
    assert simulators_in(tmp_path) == list(cluster.folder.glob("ualink-*")) == []


def test_a_run_that_is_killed_leaves_no_simulator_on_a_worker(cluster, tmp_path):
    design = unruly_design(tmp_path, "spin", hang_seconds=600)
    process = start(tmp_path, "out", "conform", design, "-k", BOTH, *cluster.options)
    wait_for(lambda: lines_in(tmp_path / "out/cases.jsonl") and simulators_in(tmp_path))
    process.kill()
    process.communicate()
    wait_for(lambda: not (simulators_in(tmp_path) or [*cluster.folder.glob("ualink-*")]), 60)
    assert [worker.poll() for worker in cluster.workers] == [None, None]


def test_a_worker_or_a_scheduler_without_ualink_is_named(cluster):
    address, hide = cluster.options[1], "import sys; sys.modules['ualink'] = None"
    with Client(address, set_as_default=False) as client:

        def plugins():
            return client.run_on_scheduler(
                lambda dask_scheduler: {*dask_scheduler.plugins, *dask_scheduler.worker_plugins}
            )

        before = plugins()
        client.run(exec, hide)
        with pytest.raises(ClusterError, match="A worker could not load ualink"):
            ClusterWorkers(address, None, print)
        wait_for(lambda: plugins() == before, 60)
        client.run_on_scheduler(exec, f"{hide}; del sys.modules['{ClusterWorkers.__module__}']")
        with pytest.raises(ClusterError, match="The scheduler could not load ualink"):
            ClusterWorkers(address, None, print)


def test_a_worker_that_sees_other_files_is_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("ualink.conformance.workers.cluster.fingerprint", lambda _: "another")
    options = Options(out=tmp_path / "out", scheduler=cluster.options[1])
    results = run_suite([open_design("completer")], options)
    assert (results.verdict, results.cases) == ("error", [])
    assert "does not see what this machine does" in results.errors[0]


def test_an_address_that_is_none(tmp_path):
    record = finished(start(tmp_path, "out", "conform", "completer", "--scheduler", "x://y"), 2)
    assert "no Dask scheduler at 'x://y'" in record["errors"][0]
    assert not (tmp_path / "out").exists()
