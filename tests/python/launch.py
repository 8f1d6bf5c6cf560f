"""Starts ranks with Open MPI's mpirun, on this host or on two that are network namespaces."""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from conftest import BUILD, DEVICE

# Ranks that spin while they wait would starve each other of the few cores that tests have.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpirun") and (BUILD / "libsmoothcut_mpi.so").exists()), reason="this build has no MPI"
)
Words = Sequence[object]


def fit(folder: Path, out: Path, *options: object, device: str = DEVICE) -> list[object]:
    return [BUILD / "smoothcut", "cluster", folder, "--mpi", "--out", out, "--device", device, *options]


def mpirun(*words: object, before: Words = ()) -> subprocess.CompletedProcess[str]:
    command = list(map(str, [*before, *MPIRUN, *words]))
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)


def summary_of(result: subprocess.CompletedProcess[str], out: Path) -> Any:
    assert result.returncode == 0, result.stderr
    return json.loads((out / "summary.json").read_text())


def on_ranks(count: int, folder: Path, out: Path, *options: object) -> Any:
    """The summary of a run that must succeed."""
    return summary_of(mpirun("-n", count, *fit(folder, out, "--threads", 1, *options)), out)


def messages(stderr: str) -> list[str]:
    """Ours, without the launcher's."""
    return [line for line in stderr.splitlines() if line.startswith("smoothcut:")]


@dataclass
class TwoHosts:
    enter: Words  # Runs what follows on the first.
    options: Words  # For mpirun.

    def bytes_received(self) -> int:
        shown = subprocess.check_output([*map(str, self.enter), "ip", "-json", "-stats", "link", "show", "wire"])
        return int(json.loads(shown)[0]["stats64"]["rx"]["bytes"])


@contextlib.contextmanager
def two_hosts(folder: Path) -> Iterator[TwoHosts]:
    """Two new namespaces, linked only to each other. Each has a host name of its own, so MPI shares no memory."""
    names = {f"10.0.0.{host}": f"smoothcut-{os.getpid()}-{host}" for host in (1, 2)}
    first, second = names.values()
    # In place of ssh. It is given an address and a command line.
    agent = folder / "enter"
    agent.write_text(
        f"#!/bin/sh\nhost=${{1##*.}}; shift\n"
        f'exec ip netns exec smoothcut-{os.getpid()}-$host unshare --uts sh -c "hostname host$host; $*"\n'
    )
    agent.chmod(0o755)
    with contextlib.ExitStack() as stack:
        for name in names.values():
            if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", name], check=False).returncode != 0:
                pytest.skip("network namespaces need iproute2 and root")
            stack.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
            if subprocess.run(["ip", "netns", "exec", name, "true"], check=False).returncode != 0:
                pytest.skip("a network namespace cannot be entered here, as in a chroot")
        steps = [f"-n {first} link add wire type veth peer name wire netns {second}"]
        for address, name in names.items():
            steps += [f"-n {name} address add {address}/24 dev wire"]
            steps += [f"-n {name} link set {link} up" for link in ("lo", "wire")]
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        hosts = ",".join(f"{address}:2" for address in names)
        yield TwoHosts(["ip", "netns", "exec", first], ["--host", hosts, "--mca", "plm_rsh_agent", agent])
