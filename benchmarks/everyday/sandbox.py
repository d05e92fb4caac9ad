"""Runs an answer and its check in isolation from the host's files, processes and network. Linux only.

`Sandbox` starts this same file under bubblewrap. There it is a server that imports numpy and pandas once, reads one
job per line, and forks for each job.
"""

import ast
import contextlib
import ctypes
import errno
import importlib
import io
import json
import os
import platform
import resource
import select
import shutil
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, NotRequired, Self, TypedDict

CPU_TIMEOUT_SECONDS = 2  # CPU time, so that a busy machine does not make correct answers fail
WALL_TIMEOUT_SECONDS = 10  # for answers that wait instead of computing
STARTUP_TIMEOUT_SECONDS = 120
MAX_MEMORY_BYTES = 1 << 30
MAX_DISK_BYTES = 16 << 20
MAX_CAUSE_LENGTH = 200
MAX_REPLY_BYTES = select.PIPE_BUF  # a reply is one atomic write
SCRATCH_DIRECTORY = "/scratch"
SERVER_PATH = "/sandbox.py"
PACKAGE_DIRECTORY = "/packages"
LIBRARY_PATHS = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
ENVIRONMENT = {
    "HOME": SCRATCH_DIRECTORY,
    "TMPDIR": SCRATCH_DIRECTORY,
    "LC_ALL": "C.UTF-8",
    "PYTHONPATH": PACKAGE_DIRECTORY,
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",  # makes set iteration order reproducible
    "OPENBLAS_NUM_THREADS": "1",  # a thread pool does not survive a fork
    "OMP_NUM_THREADS": "1",
}
# By machine type: the seccomp architecture, and the syscall numbers of clone, clone3, and any fork and vfork.
FORK_SYSCALLS = {"x86_64": (0xC000003E, (56, 435, 57, 58)), "aarch64": (0xC00000B7, (220, 435))}


class Reply(TypedDict):
    cause: str  # of the job's failure, or empty
    value: NotRequired[Any]


class SandboxError(Exception):
    """The sandbox cannot be started, or cannot evaluate an expression. Nothing is ever run without it."""


class Sandbox:
    """`packages` are the directories of Python packages that jobs can import, besides the installed ones."""

    def __init__(self, packages: Sequence[Path] = ()) -> None:
        self._command = _build_command(packages)
        self._start_server()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, setup: str, imports: Sequence[str], code: str, check: str) -> str | None:
        """Returns the reason that the answer `code` fails `check`, or None if it passes."""
        job = {"setup": setup, "imports": list(imports), "code": code, "check": check}
        return self._submit_job(job)["cause"] or None

    def evaluate(self, setup: str, expression: str) -> Any:
        """Returns the value of `expression` after the statements `setup`, as JSON restores it. Sets become lists.

        Raises:
            SandboxError: `setup` or `expression` fails.
        """
        reply = self._submit_job({"setup": setup, "expression": expression})
        if reply["cause"]:
            raise SandboxError(f"cannot evaluate {expression!r}: {reply['cause']}")
        return reply["value"]

    def _submit_job(self, job: dict[str, Any]) -> Reply:
        assert self._server.stdin
        with contextlib.suppress(BrokenPipeError):
            self._server.stdin.write(json.dumps(job).encode() + b"\n")
            self._server.stdin.flush()
        if reply := self._read_line(2 * WALL_TIMEOUT_SECONDS):
            return Reply(**json.loads(reply))
        # The server is restarted, so that one answer cannot affect the results of later answers.
        self.close()
        self._start_server()
        return Reply(cause="broke the sandbox's server")

    def close(self) -> None:
        self._server.kill()
        self._server.communicate()

    def _start_server(self) -> None:
        pipe = subprocess.PIPE
        self._server = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=pipe, env=ENVIRONMENT)
        if self._read_line(STARTUP_TIMEOUT_SECONDS) != b"ready\n":
            self._server.kill()
            stderr = self._server.communicate()[1].decode(errors="replace").strip()
            raise SandboxError(f"the sandbox did not start: {stderr or 'it gave no reason'}")

    def _read_line(self, timeout: float) -> bytes:
        output = self._server.stdout
        assert output
        return output.readline() if select.select([output], [], [], timeout)[0] else b""


def _build_command(packages: Sequence[Path]) -> list[str]:
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise SandboxError(
            "generated code runs only under bubblewrap, and `bwrap` is not on PATH; "
            "install the package `bubblewrap` (0.8 or later) from your distribution or from conda-forge"
        )
    if platform.machine() not in FORK_SYSCALLS:
        raise SandboxError(f"the sandbox supports {' and '.join(FORK_SYSCALLS)}, not {platform.machine()}")
    python = Path(sys.executable).resolve()
    # Not the whole base prefix: for a system's Python that is all of /usr.
    mounted_paths = [*LIBRARY_PATHS, str(python), f"{sys.base_prefix}/lib"]
    if sys.prefix != sys.base_prefix:
        mounted_paths.append(sys.prefix)
    command = [bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    command += ["--uid", "65534", "--gid", "65534", "--die-with-parent", "--new-session"]
    command += ["--as-pid-1"]  # answers cannot kill or stop process 1
    for path in mounted_paths:
        command += ["--ro-bind-try", path, path]
    if sys.prefix != sys.base_prefix:
        # A venv reaches its interpreter through links, and those in between are not bound.
        link = Path(sys.executable)
        while link.is_symlink() and link.is_relative_to(sys.prefix):
            link = link.parent / link.readlink()
        if link != python:
            command += ["--ro-bind", str(python), str(link)]
        python = Path(sys.executable)
    command += ["--ro-bind", str(Path(__file__).resolve()), SERVER_PATH, "--dev", "/dev"]
    for package in packages:
        command += ["--ro-bind", str(package), f"{PACKAGE_DIRECTORY}/{package.name}"]
    command += ["--size", str(MAX_DISK_BYTES), "--tmpfs", SCRATCH_DIRECTORY, "--chdir", SCRATCH_DIRECTORY]
    command += ["--remount-ro", "/dev", "--remount-ro", "/"]  # so that only the scratch directory needs cleanup
    return [*command, str(python), "-B", "-s", "-P", SERVER_PATH]


# Everything below runs inside the sandbox.


def _serve_jobs() -> None:
    for name in ("numpy", "pandas"):
        importlib.import_module(name)
    # If a child process cannot be restricted, fail at startup instead of failing every request.
    if cause := _run_job({"setup": "", "imports": [], "code": "1", "check": "result == 1"})["cause"]:
        sys.exit(cause)
    print("ready", flush=True)
    for line in sys.stdin:
        reply = _run_job(json.loads(line))
        for entry in Path(SCRATCH_DIRECTORY).iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        print(json.dumps(reply), flush=True)


def _run_job(job: dict[str, Any]) -> Reply:
    """Runs `job` in a child process."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(reader)
        _run_child(job, writer)
    os.close(writer)
    start_time = time.monotonic()
    reply = os.read(reader, MAX_REPLY_BYTES) if select.select([reader], [], [], WALL_TIMEOUT_SECONDS)[0] else b""
    os.close(reader)
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(ValueError, TypeError):
        return Reply(**json.loads(reply))
    if status == -signal.SIGXCPU or time.monotonic() - start_time >= WALL_TIMEOUT_SECONDS:
        return Reply(cause="ran out of time")
    return Reply(cause=f"ended without a verdict (status {status})")


def _run_child(job: dict[str, Any], writer: int) -> NoReturn:
    try:
        try:
            _restrict_process()
        except (OSError, ValueError) as error:
            reply = Reply(cause=f"could not be confined: {error}")
        else:
            reply = _evaluate_expression(**job) if "expression" in job else Reply(cause=_check_answer(**job))
        reply["cause"] = reply["cause"][:MAX_CAUSE_LENGTH]
        message = json.dumps(reply, default=sorted)
        if len(message) > MAX_REPLY_BYTES:
            message = json.dumps(Reply(cause=f"the reply has {len(message)} bytes; the limit is {MAX_REPLY_BYTES}"))
        os.write(writer, message.encode())
    finally:
        os._exit(0)  # the child must not return to the server's loop


def _restrict_process() -> None:
    # The inherited standard streams carry the server's jobs and results.
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    sys.stdin = io.StringIO()
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_TIMEOUT_SECONDS, CPU_TIMEOUT_SECONDS + 1))
    for limit, value in (
        (resource.RLIMIT_AS, MAX_MEMORY_BYTES),
        (resource.RLIMIT_FSIZE, MAX_DISK_BYTES),
        (resource.RLIMIT_NOFILE, 64),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (value, value))
    _forbid_forks()


def _forbid_forks() -> None:
    """Resource limits are per process, so forks are denied with seccomp. RLIMIT_NPROC does not apply to root."""
    architecture, calls = FORK_SYSCALLS[platform.machine()]
    load, if_equal, if_at_least, return_value = 0x20, 0x15, 0x35, 0x06
    allow, deny = (return_value, 0, 0, 0x7FFF0000), (return_value, 0, 0, 0x00050000 | errno.EPERM)
    # Other calling conventions (32-bit, x32) number their calls differently, and are denied entirely.
    program = [(load, 0, 0, 4), (if_equal, 1, 0, architecture), deny]
    program += [(load, 0, 0, 0), (if_at_least, 0, 1, 0x40000000), deny]
    for call in calls:
        program += [(if_equal, 0, 1, call), deny]
    program.append(allow)
    instructions = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(instructions))
    set_seccomp, filter_mode = 22, ctypes.c_ulong(2)
    if ctypes.CDLL(None, use_errno=True).prctl(set_seccomp, filter_mode, header):
        raise OSError(ctypes.get_errno(), "seccomp refused the filter")


def _evaluate_expression(setup: str, expression: str) -> Reply:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    try:
        exec(setup, namespace)
        return Reply(cause="", value=eval(expression, namespace))
    except BaseException as error:
        return Reply(cause=f"{type(error).__name__}: {error}")


def _check_answer(setup: str, imports: list[str], code: str, check: str) -> str:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    stdout = io.StringIO()
    stage = "the setup"
    try:
        exec(setup, namespace)
        stage = "an import"
        exec("\n".join(imports), namespace)
        stage = "the answer"
        result = None
        with contextlib.redirect_stdout(stdout):
            match ast.parse(code).body:
                case [ast.Expr(value)]:
                    result = eval(compile(ast.Expression(value), "<answer>", "eval"), namespace)
                case _:
                    exec(code, namespace)
        stage = "the check"
        namespace.update(result=result, printed=stdout.getvalue())
        if eval(check, namespace):
            return ""
        return f"the check is false: result {result!r}, printed {stdout.getvalue()!r}"
    except BaseException as error:  # an answer may raise SystemExit
        return f"{stage} raised {type(error).__name__}: {error}"


if __name__ == "__main__":
    _serve_jobs()
