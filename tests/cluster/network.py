"""Hosts on a private network, made of namespaces. All their processes end with the network."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from mpiaco.parallel.launch import loopback_only

PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin", "/sbin"])

BUILD = """
set -e
ip link set lo up
hostname hub
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
printf '127.0.0.1 localhost hub\\n' >/run/hosts
ip link add switch type bridge
ip link set switch up
# With no address but 127.0.0.1, getaddrinfo would not resolve even that one for SLURM.
ip address add 10.0.0.254/24 dev switch
number=0
for host; do
    number=$((number + 1))
    echo "10.0.0.$number $host" >>/run/hosts
    ip netns add "$host"
    ip link add "$host" master switch up type veth peer name eth0 netns "$host"
    ip -n "$host" link set eth0 addrgenmode none
    ip -n "$host" address add "10.0.0.$number/24" dev eth0
    ip -n "$host" link set eth0 up
    ip -n "$host" link set lo up
done
mount --bind /run/hosts /etc/hosts
echo ready
read -r _
"""

ENTER = """#!/bin/sh
host=$1
shift
exec ip netns exec "$host" unshare --uts --ipc sh -c 'hostname "$0" && exec "$@"' "$host" "$@"
"""


def require(*programs):
    for program in programs:
        if not shutil.which(program, path=PATH):
            pytest.skip(f"{program} is not installed; .ci/system installs what these tests need")


class Network:
    """The hub has only loopback and the switch. Each host has an address on `eth0`."""

    def __init__(self, folder, hosts, holder):
        self.folder, self.hosts, self._holder = folder, hosts, holder
        self.enter = self.script("enter", ENTER)
        self.environment = {
            **{
                name: value
                for name, value in os.environ.items()
                if not name.startswith("SLURM") and name not in loopback_only()
            },
            "PATH": PATH,
            # The hosts could also reach each other through this machine's memory.
            "UCX_TLS": "tcp,self" if hosts else "sm,self",
            "FI_PROVIDER": "tcp",
            "UCX_NET_DEVICES": "eth0" if hosts else "lo",
        }

    def script(self, name, text):
        (path := self.folder / name).write_text(text)
        path.chmod(0o755)
        return path

    def start(self, *command, host=None, output=subprocess.PIPE, **environment):
        spaces = ["--net", "--uts", "--mount", "--pid", f"--wdns={Path.cwd()}"]
        inside = ["nsenter", f"--target={self._holder.children()[0].pid}", *spaces]
        return subprocess.Popen(
            [*inside, *([self.enter, host] if host else []), *map(str, command)],
            env=self.environment | environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def run(self, *command, **options):
        job = self.start(*command, **options)
        out, err = job.communicate(timeout=300)
        assert job.returncode == 0, out + err
        return out

    def cut_off(self, host):
        """Its packets vanish, and nobody is told."""
        self.run("ip", "link", "set", host, "nomaster")

    def bytes_sent(self, host):
        return int(self.run("cat", "/sys/class/net/eth0/statistics/tx_bytes", host=host))

    def ranks(self):
        """The living MPI processes of all hosts."""
        own, found = Path(f"/proc/{self._holder.children()[0].pid}/ns/pid").readlink(), []
        for process in psutil.process_iter():
            with contextlib.suppress(OSError, psutil.Error):
                inside = Path(f"/proc/{process.pid}/ns/pid").readlink() == own
                if inside and "PMI_RANK" in process.environ():
                    found.append(process)
        return found


@contextlib.contextmanager
def network(folder, *hosts):
    require("ip", "unshare", "nsenter")
    spaces = ["--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = ["unshare", *spaces, "sh", "-c", BUILD, "sh", *hosts]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, env=os.environ | {"PATH": PATH}, text=True, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"cannot make network namespaces: {holder.stderr.read().strip()}")
        yield Network(folder, hosts, holder)
