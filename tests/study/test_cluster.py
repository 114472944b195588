"""Jobs through submitit, on its local executor."""

import pytest

from tests.support.server import Fail
from tests.support.studies import ledger_rows, locked
from voirdire.api.study import read_study, run_study
from voirdire.errors import InputError, ModelError

LEAN = {"k": [1], "arms__random_shots": False}


def test_the_local_executor_runs_what_is_unfinished_into_one_ledger_a_job(tmp_path, server):
    locked(tmp_path, server, **LEAN)
    here = [f"halves-{org}-p{seed}" for org in ("north", "south") for seed in (1, 2)]
    run_study(tmp_path, jobs=here, progress=False)
    summary = run_study(tmp_path, on="local", progress=False)
    assert (list(summary.submitted), summary.remaining) == (["shared-north", "shared-south"], 0)
    assert len(list(tmp_path.glob("runs/*.jsonl"))) == 6
    assert read_study(tmp_path).generations == len(server.calls) == len(ledger_rows(tmp_path))
    assert run_study(tmp_path, on="slurm", progress=False).submitted == {}


def test_a_failed_job_names_its_log(tmp_path, server):
    server.script = Fail(404)
    with pytest.raises(ModelError, match=r"shared-north didn't finish; see .*_log.err"):
        run_study(locked(tmp_path, server, **LEAN), on="local", progress=False)


def test_a_wrong_slurm_parameter_is_named(tmp_path, server):
    locked(tmp_path, server, **LEAN)
    with pytest.raises(InputError, match=r"partiton|srun"):
        run_study(tmp_path, on="slurm", slurm={"partiton": "gpu"}, progress=False)
