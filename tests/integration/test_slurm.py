"""A real one-node SLURM, whose daemons listen on loopback alone."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HELD = ("trainer.max_steps=20", "+callbacks.hold._target_=launch_callbacks.Hold")
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=120
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName={host} NodeAddr=127.0.0.1 CPUs=32 RealMemory=200000
PartitionName=low Nodes=ALL Default=YES PriorityTier=1
PartitionName=high Nodes=ALL PriorityTier=2 PreemptMode=off
"""


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, logs()
        time.sleep(0.3)
    return found


def logs():
    return "".join(path.read_bytes().decode() for path in sorted(Path().rglob("*.out")))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module", autouse=True)
def scheduler():
    if not all(map(shutil.which, ("slurmctld", "slurmd", "munged"))) or os.geteuid():
        pytest.skip("needs root, and Debian's slurm-wlm and munge")
    host = socket.gethostname().partition(".")[0]
    if not re.search(rf"(?m)^127\.0\.0\.1\s.*\b{host}\b", Path("/etc/hosts").read_text()):
        pytest.skip("needs the host's name to mean 127.0.0.1, so that SLURM stays on loopback")
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        Path(home, "spool").mkdir()
        config = CONFIG.format(host=host, home=home, ports=[free_port(), free_port()])
        Path(home, "slurm.conf").write_text(config)
        patch.setenv("SLURM_CONF", f"{home}/slurm.conf")
        run("mungekey", "--create", "--keyfile", f"{home}/munge.key")
        munge = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munge += [f"--socket={home}/munge.sock", "--force", "--foreground"]
        daemons = [subprocess.Popen(["munged", *munge])]
        try:
            wait_for(Path(home, "munge.sock").exists)
            daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
            wait_for(lambda: "idle" in subprocess.getoutput("sinfo"), seconds=60)
            yield
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """What the docs' script expects to find around it."""
    for name in ("train.py", "evaluate.py", "tests/support/launch_callbacks.py"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    monkeypatch.chdir(tmp_path)
    yield
    run("scancel", "--user=root", "--signal=KILL", "--full")
    run("scancel", "--user=root")


def sbatch(*arguments, tasks=2, flags=(), script=ROOT / "docs/train.sbatch"):
    size = ("--nodes=1", f"--ntasks-per-node={tasks}", "--gpus-per-node=0", "--cpus-per-task=1")
    return run("sbatch", "--parsable", *size, *flags, script, *arguments)


def while_held(*command, seed=0):
    """Runs the command once the job has reached its fifth step, and then lets it continue."""
    wait_for((held := Path(f"held-{seed}")).exists)
    if command:
        run(*command)
        time.sleep(3)  # for the signal to arrive
    held.unlink()


def drain():
    """Waits for every job to end. A requeued one would wait two minutes to start."""

    def is_empty():
        jobs = run("squeue", "--noheader", "--array", "--format=%i %t %r").splitlines()
        for job in (line.split()[0] for line in jobs if line.endswith("PD BeginTime")):
            time.sleep(3)  # SLURM fails a job that restarts in the second in which it was ended
            subprocess.getoutput(f"scontrol update JobId={job} StartTime=now")
        return not jobs

    wait_for(is_empty)
    assert "Traceback" not in logs()


def starts():
    return sorted({int(step) for step in re.findall(r"STARTS AT STEP (\d+)", logs())})


def wandb_steps(lab, folder):
    records = (
        r for path in folder.glob("wandb/offline-*/*.wandb") for r in lab.wandb_records(path)
    )
    items = (item for record in records for item in record.history.item)
    return {int(float(i.value_json)) for i in items if [*i.nested_key, i.key][0] == "step"}


def test_sbatch_resumes_the_run_dir_that_it_is_given_after_a_warning(lab, two_ranks):
    job = sbatch(*lab.settings("runs/mine", *HELD))
    while_held("scancel", "--signal=USR1", job)
    wait_for(lambda: "Interrupted" in logs())
    assert "\r" not in logs() and re.search(r"Training on 2 x cpu: +0% 0/20 .*\n", logs())
    drain()
    assert starts() == [0, 10]
    assert lab.same_weights(Path("runs/mine"), two_ranks)


def test_preemption_loses_no_step_and_no_row_of_wandb(lab, two_ranks):
    sbatch(*lab.settings(None, *HELD, "logger=wandb"))
    while_held("sbatch", "--partition=high", "--exclusive", "--wrap=true")
    drain()
    (folder,) = Path("runs").iterdir()
    assert starts() == [0, 10]
    assert lab.same_weights(folder, two_ranks)
    assert wandb_steps(lab, folder) == set(range(1, 21))


def test_an_array_requeues_only_the_task_that_was_warned(lab):
    script = (ROOT / "docs/train.sbatch").read_text()
    Path("array.sbatch").write_text(script.replace('"$@"', '"$@" seed="$SLURM_ARRAY_TASK_ID"'))
    settings = [each for each in lab.settings(None, *HELD) if not each.startswith("run_dir")]
    job = sbatch(*settings, tasks=1, flags=["--array=0-1"], script="array.sbatch")
    wait_for(Path("held-0").exists)
    while_held("scancel", "--signal=USR1", f"{job}_1", seed=1)
    wait_for(lambda: "Restarts=1" in run("scontrol", "show", "job", f"{job}_1"))
    assert "Restarts=0" in run("scontrol", "show", "job", f"{job}_0")
    while_held(seed=0)
    drain()
    assert [lab.checkpoint(folder)["global_step"] for folder in Path("runs").iterdir()] == [20, 20]
    assert logs().count("STARTS AT STEP") == 3


def test_a_sweep_under_submitit_is_warned_requeued_and_evaluated(lab, two_ranks):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    slurm = ("-m", "hydra/launcher=slurm", "hydra.launcher.partition=low", "trainer.devices=2")
    sweep = lab.start("train.py", *slurm, *lab.settings(None, *HELD, "seed=0,1"), cwd=Path.cwd())
    wait_for(Path("held-0").exists)
    job = run("squeue", "--noheader", "--format=%F").split()[0]
    while_held("scancel", "--signal=USR2", f"{job}_0")
    while_held(seed=1)
    drain()
    lab.finish(sweep)
    (folder,) = Path("runs").glob("train-*")
    assert starts() == [0, 10]
    assert lab.same_weights(folder / "0", two_ranks)
    assert lab.checkpoint(folder / "1")["global_step"] == 20

    small = ("n_rules=3", "top_k=2", "n_facts=2", "logger=none", "trainer.accelerator=cpu")
    given = (f"checkpoint={folder}", "run_dir=out", *small)
    lab.finish(lab.start("evaluate.py", *slurm, *given, cwd=Path.cwd()))
    assert Path("out/0/report.html").exists()


def test_an_evaluation_is_requeued_and_resumes(lab, two_ranks):
    small = ("split=train", "batch_size=1", "top_k=2", "n_facts=2", "n_samples=4", "logger=none")
    given = (f"checkpoint={two_ranks}", "run_dir=null", "trainer.accelerator=cpu", *small)
    job = sbatch("evaluate", *given, "n_rules=60")
    wait_for(lambda: any(path.read_text().count("\n") > 2 for path in Path().rglob("rank_0.*")))
    run("scancel", "--signal=USR1", job)
    drain()
    assert "Resuming, with" in logs()
    (results,) = Path().glob("runs/*/samples.jsonl")
    assert len({sample["rule"] for sample in lab.lines(results)}) == 60


def test_srun_within_salloc_makes_one_job_and_says_a_mistake_once(lab, two_ranks):
    srun = ("salloc", "--job-name=interactive", "--ntasks-per-node=2", "srun", sys.executable)
    settings = lab.settings(None, "trainer.devices=2", "trainer.max_steps=20")
    run(*srun, "train.py", *settings)
    (folder,) = Path("runs").iterdir()
    assert lab.same_weights(folder, two_ranks)
    failed = subprocess.run([*srun, "train.py", "seed=x"], capture_output=True, text=True)
    assert failed.returncode and failed.stderr.count("reanalogy: ") == 1


def test_a_partition_that_does_not_exist_is_one_line(lab, refused):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    slurm = ("hydra/launcher=slurm", "hydra.launcher.partition=nowhere", "-m")
    assert "nvalid partition" in refused(lab.train, None, *slurm)
