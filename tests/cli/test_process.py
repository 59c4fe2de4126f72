"""What needs a real process: pipes, terminals and signals."""

import os
import re
import shlex
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.shell import COMMANDS, attempt, output, write

pty = pytest.importorskip("pty", reason="These tests need a Unix terminal.")
PROGRAM = [sys.executable, "-m", "gbexplain"]


def run(line, **environment):
    return subprocess.run(
        [*PROGRAM, *shlex.split(line)], capture_output=True, env=os.environ | environment
    )


def test_version_and_completion():
    assert run("--version").stdout.decode().strip() == f"gbexplain {version('gbexplain')}"
    offered = run(
        "", _GBEXPLAIN_COMPLETE="complete_bash", COMP_WORDS="gbexplain run --lam", COMP_CWORD="2"
    )
    assert sorted(offered.stdout.split()) == [b"--lambda", b"--lambda-l1", b"--lambda-l2"]


@pytest.mark.parametrize("name", COMMANDS.commands)
def test_the_example_in_each_help_runs(name, not_served):
    example = COMMANDS.commands[name].epilog.splitlines()[-1]
    assert example in output(f"{name} --help")
    assert attempt(example.removeprefix("Example: gbexplain ")).status == 0


def test_help_lists_every_command_under_a_kind_of_reader():
    listed = re.findall(r"^  ([a-z]+)  ", output("--help"), re.MULTILINE)
    assert set(listed) == set(COMMANDS.commands)


def flags_in(page):
    """Those that head an entry, in order."""
    heads = re.findall(r"^  (-\S.*?)(?:  |$)", page, re.MULTILINE)
    return re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(heads))


@pytest.mark.parametrize("name", COMMANDS.commands)
def test_help_fits_a_screen_and_help_all_has_the_rest(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    short = output(f"{name} --help")
    assert len(short.splitlines()) <= 45
    assert max(map(len, short.splitlines())) <= 80

    options = [x for x in COMMANDS.commands[name].params if x.param_type_name == "option"]
    every_flag = {flag for option in options for flag in option.opts + option.secondary_opts}
    assert set(flags_in(output(f"{name} --help-all"))) == every_flag | {"-h", "--help"}

    listed = flags_in(short)
    own = [option.opts[0] for option in options if not option.rich_help_panel]
    assert set(own) <= set(listed)
    if "--target" in every_flag:
        above_target = short.partition("\nCommon settings:\n  --target ")[0]
        assert set(own) - {"--help-all"} <= set(flags_in(above_target))
        assert above_target != short
        assert "--cat-l2" not in listed


def test_help_all_needs_no_arguments_and_runs_nothing():
    assert output("compare --help-all").startswith("Usage: gbexplain compare [OPTIONS] [DATA]\n")
    assert output("run house --eta 0.5 --help-all") == output("run --help-all")


def test_help_describes_the_arguments():
    page = output("grade --help")
    assert page.startswith("Usage: gbexplain grade [OPTIONS] DATA ANSWERS...\n")
    assert "a bundled example" in " ".join(page.split())


@pytest.mark.parametrize("flags", ["--all", "--json --all"])
def test_a_closed_pipe_is_no_error(flags):
    line = [*PROGRAM, "run", "iris", "-n", "30", *flags.split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
def test_a_terminal_that_cannot_encode_lambda(encoding):
    done = run("run dosage --lambda 1", PYTHONIOENCODING=encoding)
    page = done.stdout.decode(encoding)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "lambda = 1" in page
    assert "-10.5" in page
    assert "?" not in page.replace("15?", "").replace("30?", "").replace("22.5?", "")


def test_step_waits_for_enter():
    stepped = attempt("run house -n 1 --step", stdin=b"\n" * 50)
    assert stepped.out == output("run house -n 1")
    # Before the data, the set-up, the base, five steps, and the three parts of the result.
    assert stepped.err.count("[Enter]") == 11
    assert attempt("run house -n 1 --step").err.count("[Enter]") == 1


def test_long_work_shows_a_bar_and_ctrl_c_leaves_no_file():
    ours, theirs = pty.openpty()
    line = [*PROGRAM, "run", "iris", "-n", "10000", "--depth", "6", "--eta", "1e-4", "-o", "o.json"]
    with subprocess.Popen(line, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        seen = b""
        while b"Working" not in seen:
            seen += os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
        while b"Interrupted." not in seen:
            seen += os.read(ours, 1000)
        assert process.wait() == 130
    os.close(ours)
    assert b"Traceback" not in seen
    assert list(Path().iterdir()) == []


SIGNALLED_ON_WRITING = """
import signal, sys
from gbexplain.__main__ import main

def on_event(event, details):
    if event == "open" and ".gbexplain-" in str(details[0]) and details[1] == "w":
        signal.raise_signal({number})

signal.signal({number}, signal.{inherited})
sys.addaudithook(on_event)
main()
"""


def signalled(line, sent, inherited="SIG_DFL"):
    code = SIGNALLED_ON_WRITING.format(number=int(sent), inherited=inherited)
    return subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True)


@pytest.mark.parametrize(
    ("line", "sent"),
    [
        ("run house -o old.txt", signal.SIGTERM),
        ("run house -o old.txt", signal.SIGHUP),
        ("worksheet house -o hw", signal.SIGTERM),
    ],
)
def test_a_signal_while_writing_leaves_what_was_there(line, sent):
    write("old.txt", "old")
    done = signalled(line, sent)
    assert (done.returncode, done.stderr) == (128 + sent, b"")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.txt": "old"}


def test_a_signal_that_is_ignored_stays_so():
    assert signalled("run house -o p.txt", signal.SIGHUP, "SIG_IGN").returncode == 0
    assert Path("p.txt").read_text(encoding="utf-8") == output("run house")


@pytest.mark.parametrize("module", ["numpy", "typer"])
def test_ctrl_c_while_a_module_loads(module):
    write(f"{module}.py", "import signal; signal.raise_signal(signal.SIGINT)")
    done = run("run house")
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGINT, b"", b"")


def test_an_overflow_brings_no_warning_from_numpy():
    code = (
        "import numpy, gbexplain.cli as cli; "
        "cli.plumbing.Call.deliver = lambda *_: print(numpy.float64(1e308) * 10); cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "run", "house"], capture_output=True)
    assert (done.stdout, done.stderr) == (b"inf\n", b"")


def test_a_file_on_standard_input_is_not_overwritten():
    answers = "student,base\na,154\n"
    write("c.csv", answers)
    with open("c.csv") as typed:
        words = [sys.executable, "-m", "gbexplain", "grade", "house.yaml", "-", "-o", "c.csv"]
        done = subprocess.run(words, stdin=typed, capture_output=True, text=True)
    assert (done.returncode, Path("c.csv").read_text()) == (2, answers)
    assert "is an input" in done.stderr
