"""Marking hand calculations, naming their mistakes, and making exercises.

keys.py      the names of answers, such as iteration1.L.weight
working.py   the run as done by hand, one step from another
slips.py     the usual mistakes, as changes to a step
judging.py   whether a written number is a given value
marking.py   one student's answers, in the order in which they depend on each other
classroom.py a class's results, and gradebook formats
why.py       the search for what gives a number
variants.py  a student's own numbers, and the questions on them
"""
