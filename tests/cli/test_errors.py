"""Bad input gets one line that names its cause, and loses nothing."""

import os
import stat
from pathlib import Path

import pytest

from gbexplain.commands.report import write_whole
from tests.shell import output, refusal, write


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run hose.csv", "no file or example 'hose.csv'. Did you mean 'house.csv'?"),
        ("run house --target Prize", "Did you mean 'Price'?"),
        ("run house --features Size,Price --target Price", "Price"),
        ("run house --lambda -1", "--lambda must be 0 or more"),
        ("run house --eta nan", "--eta must be a finite number"),
        ("run house --eta 0", "--eta must be more than 0"),
        ("run house --depth 1.5", "--depth must be a whole number"),
        ("run house --algo jungle", "--algo must be adaboost, forest, gb, tree or xgb"),
        ("run house --loss huber --algo xgb", "gb"),
        ("run house --loss logistic", "Price"),
        ("run house --force Size<5000", "800"),
        ("run house --force Sise<950", "Did you mean 'Size'?"),
        ("run house --force 9.L:Size<950", "9"),
        ("run house --show 7", "3"),
        ("run dosage-class --base 1", "--base"),
        ("run dosage-class --fractions", "--fractions"),
        ("run house --json --format html", "different things"),
        ("run house --format pdf", "--format must be"),
        ("run house -o out.pdf", "names no format"),
        ("run house -o no/such/out.txt", "Cannot write no/such/out.txt"),
        ("compare house --vary lambda", "--vary takes"),
        ("compare house --vary lambda=1,x", "--lambda"),
        ("learn lamda", "lambda"),
        ("schema nothing", "trace"),
        ("examples nothing", "nothing"),
    ],
)
def test_one_clear_line(line, cause):
    assert cause in refusal(line)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("target", ["t.csv", "./t.csv --format text", "link.txt", "p.yaml --json"])
def test_an_input_is_never_overwritten(target):
    write("t.csv", "x,y\n1,2\n3,5\n")
    write("p.yaml", "data: t.csv")
    Path("link.txt").symlink_to("t.csv")
    assert "is an input of this command" in refusal(f"run p.yaml -o {target}")
    assert Path("t.csv").read_text() == "x,y\n1,2\n3,5\n"


def test_a_failure_while_writing_leaves_the_old_file():
    def pieces():
        yield "new"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_whole(Path(write("out.txt", "old")), pieces())
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.txt": "old"}


@pytest.mark.skipif(os.name != "posix", reason="Modes are a Unix matter.")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_that_is_replaced_keeps_its_mode(mode):
    path = Path(write("p.txt", "old"))
    path.chmod(mode)
    output("run house -o p.txt")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, output("run house"))


def test_a_new_file_has_the_usual_mode():
    output("run house -o p.txt")
    assert Path("p.txt").stat().st_mode == Path(write("other.txt", "")).stat().st_mode


def test_an_edited_example_is_not_copied_over():
    output("examples iq.yaml")
    assert "Age: [8, 12, 14]" in Path("iq.yaml").read_text()
    write("iq.yaml", "mine")
    assert "already exists" in refusal("examples iq.yaml")
    assert Path("iq.yaml").read_text() == "mine"


def test_an_example_is_copied_into_a_folder_that_is_not_there_yet():
    output("examples iq -o new/folder/")
    assert "data:" in Path("new/folder/iq.yaml").read_text(encoding="utf-8")
    assert "Cannot make the folder" in refusal("examples iq -o new/folder/iq.yaml/")


def test_a_model_s_number_column_cannot_be_read_as_text():
    write("rows.csv", "Size,Beds\n800,2\nabc,3\n900,2\n")
    assert refusal("predict house --rows rows.csv").endswith(
        "'abc' is not a number. Correct it, or declare it with --missing 'abc'."
    )
