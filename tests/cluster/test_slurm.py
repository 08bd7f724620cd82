"""The batch scripts, under a real slurmctld and slurmd."""

import contextlib
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster.network import network, require
from tests.cluster.studies import contents, saved_runs, wait_for

SCRIPTS = Path(__file__).parents[2] / "slurm"
EXPLORE = "--sampler random --samples 3 --ants 50 --iterations 40 --runs 1500"
EXPLOIT = "--top 2 --runs 5 --confirm-runs 5"
ENDLESS = "--sampler random --samples 1 --runs 1000000 --study job.h5"

CONFIGURATION = """
ClusterName=test
SlurmctldHost={head}({address})
SlurmUser=root
AuthInfo=socket=/run/munge.socket
StateSaveLocation={folder}/state
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/%n.log
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/%n.pid
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
ReturnToService=2
KillWait=10
{nodes}
PartitionName=all Nodes=ALL Default=YES
"""


class Slurm:
    def __init__(self, net):
        self.net, self.head = net, net.hosts[0] if net.hosts else None
        addresses = {host: f"10.0.0.{number}" for number, host in enumerate(net.hosts, 1)}
        addresses = addresses or {"hub": "127.0.0.1"}
        nodes = [f"NodeName={name} NodeAddr={at} CPUs=3" for name, at in addresses.items()]
        head, address = next(iter(addresses.items()))
        (configuration := net.folder / "slurm.conf").write_text(
            CONFIGURATION.format(
                head=head, address=address, folder=net.folder, nodes="\n".join(nodes)
            )
        )
        # No cgroup is used, but slurmd would look for their version, and a host has none.
        (net.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (key := net.folder / "munge.key").write_bytes(secrets.token_bytes(128))
        key.chmod(0o600)
        net.script("mpiaco", f'#!/bin/sh\nexec "{sys.executable}" -m mpiaco "$@"\n')
        net.environment |= {
            "PATH": f"{net.folder}:{net.environment['PATH']}",
            "SLURM_CONF": str(configuration),
            "SLURM_MPI_TYPE": "pmi2",
            # UCX's address varies in length, and now and then passes the limit of SLURM's pmi2.
            "MPIR_CVAR_CH4_NETMOD": "ofi",
            "MPIACO_HOME": str(SCRIPTS.parent),
            "MPIACO_VENV": str(net.folder / "none"),
            "MPIACO_SAVE_SECONDS": "0.1",
        }
        files = [f"--{kind}-file=/run/munge.{kind}" for kind in ("pid", "log", "seed")]
        net.run("munged", "--force", f"--key-file={key}", "--socket=/run/munge.socket", *files)
        self.run("slurmctld")
        for host in net.hosts or [None]:
            net.run("slurmd", host=host)
        wait_for(lambda: self.run("sinfo", "-ho", "%t").split() == ["idle"])

    def run(self, *command, **environment):
        return self.net.run(*command, host=self.head, **environment)

    def sbatch(self, options, script, arguments, **environment):
        line = ["--parsable", *options.split(), SCRIPTS / script, *arguments.split()]
        return self.run("sbatch", *line, **environment).strip()

    def about(self, job):
        words = self.run("scontrol", "show", "job", job).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def wait(self, job, *states):
        wait_for(lambda: self.about(job)["JobState"] in states)
        return self.about(job)

    def wait_for_runs(self, job, study):
        wait_for(lambda: saved_runs(study) or self.about(job)["JobState"] == "FAILED")
        assert saved_runs(study), self.log(job)

    def end_of(self, job):
        about = self.wait(job, "COMPLETED", "FAILED", "CANCELLED")
        return about["JobState"], about["ExitCode"]

    def log(self, job):
        return Path(self.about(job)["StdOut"]).read_text()

    def hurry(self, job):
        """SLURM holds a requeued job back for two minutes. Within the second, it would fail."""
        state = self.wait(job, "PENDING", "FAILED", "COMPLETED")["JobState"]
        assert state == "PENDING", self.log(job)
        # The old step lingers, and as it goes it would remove the new one's sockets.
        spool = self.net.folder / (self.head or "hub")
        wait_for(lambda: not list(spool.glob(f"*[._]{job}.0")))
        self.run("scontrol", "update", f"JobId={job}", "StartTime=now+2", "TimeLimit=60")


@contextlib.contextmanager
def cluster(folder, *hosts):
    require("slurmctld", "slurmd", "munged", "mpirun")
    with network(folder, *hosts) as net:
        yield Slurm(net)


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("slurm")) as started:
        yield started


pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_shellcheck_passes():
    require("shellcheck")
    scripts = [*SCRIPTS.glob("*.s*"), SCRIPTS / "submit", SCRIPTS / "setup"]
    scripts += [*SCRIPTS.parent.glob("bin/*"), *SCRIPTS.parent.glob(".ci/*")]
    subprocess.run(["shellcheck", "-x", *scripts], cwd=SCRIPTS.parent, check=True)


def test_a_mistyped_option_submits_nothing(slurm):
    job = slurm.net.start(SCRIPTS / "submit", "--exploit", "--rusn", "5")
    out, err = job.communicate(timeout=60)
    assert (job.returncode, out) == (2, "") and "--rusn" in err


def test_bad_input_ends_the_whole_chain(slurm):
    first, *later = slurm.run(SCRIPTS / "submit", "absent.tsp").split()[2::3]
    assert slurm.end_of(first) == ("FAILED", "2:0") and "absent.tsp" in slurm.log(first)
    assert [slurm.end_of(job)[0] for job in later] == ["CANCELLED"] * 3


def test_a_launcher_that_does_not_match_is_refused(slurm):
    job = slurm.sbatch("--ntasks=2", "explore.sbatch", ENDLESS, SLURM_MPI_TYPE="none")
    assert slurm.end_of(job)[0] == "FAILED"
    assert slurm.log(job).count("the launcher does not match the MPI library") == 1
    assert not Path("job.h5").exists()


@pytest.mark.parametrize("cause", ["scancel", "no requeues left"])
def test_a_job_saves_and_stays_out_of_the_queue(slurm, cause):
    most = "20" if cause == "scancel" else "0"
    job = slurm.sbatch("--ntasks=2", "run.sbatch", f"explore {ENDLESS}", MPIACO_MAX_REQUEUES=most)
    slurm.wait_for_runs(job, "job.h5")
    slurm.run("scancel", *([] if cause == "scancel" else ["--signal=USR1"]), job)
    state, status = slurm.end_of(job)
    assert state == "CANCELLED" if cause == "scancel" else (state, status) == ("FAILED", "75:0")
    assert slurm.about(job)["Restarts"] == "0"
    assert not Path("job.h5.shards").exists(), slurm.log(job)


def test_a_run_that_outlasts_the_job_is_named_and_not_tried_again(slurm):
    job = slurm.sbatch("--time=10", "explore.sbatch", "--sampler random --samples 1 --time 5000")
    slurm.wait(job, "RUNNING")
    wait_for(lambda: Path(slurm.about(job)["StdOut"]).exists() and "left" in slurm.log(job))
    assert "One run will take about 5,000 s" in slurm.log(job)
    slurm.run("scancel", "--signal=USR1", job)
    assert slurm.end_of(job) == ("FAILED", "75:0")
    assert "would start where this one did" in slurm.log(job)


def test_a_chain_that_meets_the_time_limit_makes_the_unbroken_study(slurm, cli):
    line = f"--exclusive --explore {EXPLORE} --exploit {EXPLOIT} --evaluate --bootstrap 0"
    study = Path("a study.h5")
    jobs = slurm.run(SCRIPTS / "submit", "berlin52", "--study", study, *line.split()).split()[2::3]
    slurm.wait_for_runs(jobs[0], study)
    # SLURM looks at time limits twice a minute. The ranks stand still until its warning comes.
    ranks = slurm.net.ranks()
    assert len(ranks) == 3
    for rank in ranks:
        rank.suspend()
    slurm.run("scontrol", "update", f"JobId={jobs[0]}", "TimeLimit=3")
    cli(f"explore --study alone.h5 {EXPLORE}")
    cli(f"exploit --study alone.h5 {EXPLOIT}")
    slurm.hurry(jobs[0])
    assert 0 < saved_runs(study) < 4500

    assert [slurm.end_of(job) for job in jobs] == [("COMPLETED", "0:0")] * 4
    assert "Stopped by SIGUSR1" in slurm.log(jobs[0])
    assert "Requeueing after status 75: 1 of at most 20" in slurm.log(jobs[0])
    assert contents(study) == contents("alone.h5")
    assert study.with_suffix(".html").exists()


def test_a_job_that_loses_a_node_goes_on_without_it(tmp_path_factory, cli):
    with cluster(tmp_path_factory.mktemp("slurm"), "one", "two", "three") as slurm:
        arguments = f"{EXPLORE} --study job.h5"
        job = slurm.sbatch("--nodes=2 --ntasks=3", "explore.sbatch", arguments)
        slurm.wait_for_runs(job, "job.h5")
        head, lost = slurm.about(job)["NodeList"].split(",")
        assert head == slurm.head
        slurm.net.cut_off(lost)
        # What ParallelCluster does on a spot interruption. No signal reaches the lost node.
        slurm.run("scontrol", "update", f"NodeName={lost}", "State=DOWN", "Reason=interrupted")
        slurm.hurry(job)
        assert slurm.end_of(job) == ("COMPLETED", "0:0"), slurm.log(job)
        assert "already" in slurm.log(job)
    cli(f"explore --study alone.h5 {EXPLORE}")
    assert contents("job.h5") == contents("alone.h5")


@pytest.mark.skipif(
    "MPIACO_SITE_MODULE" not in os.environ,
    reason="it installs the package afresh: set MPIACO_SITE_MODULE to a module of the site's MPI",
)
def test_the_set_up_script_installs_against_the_sites_mpi(slurm, cli):
    site = {"MPIACO_VENV": str(Path("site venv").resolve())}
    setup = [SCRIPTS / "setup", os.environ["MPIACO_SITE_MODULE"]]
    subprocess.run(setup, env=os.environ | site, check=True)
    assert not list(Path("site venv").glob("lib/libmpi*"))

    job = slurm.sbatch("--ntasks=3", "explore.sbatch", f"{EXPLORE} --study job.h5", **site)
    slurm.wait_for_runs(job, "job.h5")
    slurm.run("scancel", "--signal=USR1", job)
    slurm.hurry(job)
    assert slurm.end_of(job) == ("COMPLETED", "0:0"), slurm.log(job)
    cli(f"explore --study alone.h5 {EXPLORE}")
    assert contents("job.h5") == contents("alone.h5")
