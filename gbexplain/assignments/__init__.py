"""A week's homework: named problems, one sheet and one total for each student.

A file with one problem is the assignment with one unnamed problem. Each problem has its own
variants (`exercises`) and is marked by itself (`grading`). This layer prefixes keys, joins sheets
and feedback, and adds up. Read `assignment.py` first, and then `results.py`.
"""
