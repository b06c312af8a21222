import subprocess
import sys

import pytest

from unbraid.bot.worker.daemon_thread import DaemonThread


def test_a_call_gives_its_result_or_its_error():
    with DaemonThread("test") as thread:
        with pytest.raises(ZeroDivisionError):
            thread.submit(divmod, 1, 0).result()
        assert thread.submit(divmod, 7, 2).result() == (3, 1)


def test_a_call_that_hangs_does_not_keep_the_process_alive():
    script = (
        "import threading; from unbraid.bot.worker.daemon_thread import DaemonThread\n"
        "DaemonThread('test').submit(threading.Event().wait)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
