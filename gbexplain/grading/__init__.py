"""Marking hand calculations, and naming their mistakes.

working.py        the steps as done by hand, one from another
rounding.py       what honest rounding can do to them
slips.py          the usual mistakes, as other expressions for a step
student_run.py    the run that follows from a student's own answers
answer_sheet.py   which question each answer belongs to
headings.py       which one a heading in words stands for
typed_answers.py  a number as a student types it
number_check.py   whether that is a given value
split_answers.py  the answers that are not numbers
marking.py        one student's answers, in the order in which they depend on each other
other_sheets.py   whether they were worked from another student's numbers
why.py            the search for what gives a number
matches.py        which of its finds are likeliest, and which may be chance
"""
