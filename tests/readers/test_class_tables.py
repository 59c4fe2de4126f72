import pytest

from gbexplain.readers.rosters import read_roster
from tests.shell import as_json, write


@pytest.mark.parametrize(
    ("content", "students"),
    [
        ("Ann Lee\nBob Ray\nCy de Vries\n", ["Ann Lee", "Bob Ray", "Cy de Vries"]),
        ("Name\nAnn Lee\nBob Ray\nCy Fox\n", ["Ann Lee", "Bob Ray", "Cy Fox"]),
        ("Student ID\nAB 12\nCD 34\n", ["AB 12", "CD 34"]),
        ("Student 1\nStudent 2\n", ["Student 1", "Student 2"]),
        ("student section\ns1 1\ns2 2\n", ["s1", "s2"]),
        ("student,section\nPoints Possible,\nMax,1\nMin,2\nTotal,3\n", ["Max", "Min"]),
    ],
)
def test_a_roster(content, students):
    assert list(read_roster(write("r.csv", content))) == students


@pytest.mark.parametrize(
    ("labels", "students"),
    [
        ("Ann Max Min Zoe", "Ann Max Min Zoe"),
        ("Ann Max", "Ann Max"),
        ("Ann Max Mean", "Ann Max"),
        ("Ann Bob Mean Max", "Ann Bob"),
        ("Ann Bob Min Max Mean", "Ann Bob"),
    ],
)
def test_max_and_min_are_students_unless_they_sum_up(labels, students):
    write("c.csv", "student,base\n" + "".join(f"{label},154\n" for label in labels.split()))
    marked = as_json("grade house.yaml c.csv")["students"]
    assert [each["student"] for each in marked] == students.split()
