"""Unbraid's processes, started as an operator would, and what they cost."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_INHERITED = (
    *("PATH", "HOME", "CUDA_VISIBLE_DEVICES"),
    *("UNBRAID_MODEL", "UNBRAID_DEVICE", "UNBRAID_MULTILINGUAL"),
)


class Process:
    """One `unbraid ROLE`. It inherits no token, address or proxy, and reads no `.env`."""

    def __init__(
        self, role: str, log: Path, settings: Mapping[str, str], without: str | None = None
    ):
        self.role, self.log = role, log
        self._command = [sys.executable, "-m", "benchmarks.service.safeguards", without or "", role]
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._environment = {
            **inherited,
            "PYTHONPATH": str(_ROOT),
            "OMP_NUM_THREADS": "1",
            **settings,
        }

    def start(self) -> None:
        self.was_stopped = False
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self._command, env=self._environment, cwd=self.log.parent, stdout=log, stderr=log
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        """Ask it to end, and wait. It raises if the process does not."""
        self.was_stopped = True
        self.process.terminate()
        self.process.wait(30)

    @property
    def output(self) -> str:
        """What it has logged since it last started."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def is_ready(self) -> bool:
        sign = "connected to" if self.role in ("gateway", "run") else "running:"
        return self.process.poll() is None and sign in self.output


def cpu_seconds(process: subprocess.Popen) -> float:
    """User and system time of all its threads and finished children. Linux only."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def megabytes(process: subprocess.Popen) -> float:
    """Resident memory without the pages of files, which the kernel drops at will. Linux only."""
    _, resident, of_files, *_ = map(int, Path(f"/proc/{process.pid}/statm").read_text().split())
    return (resident - of_files) * os.sysconf("SC_PAGE_SIZE") / 1e6


def peak_megabytes(process: subprocess.Popen) -> float:
    """The most that was ever resident, with the pages of files. Linux only."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
