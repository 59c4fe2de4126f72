"""What would have to change for a row to get another prediction.

Read `axes.py` (the values that a feature can be given), `boxes.py` (the raw score at all of them)
and `search.py` (the smallest change). `pieces.py` lists the steps along one feature, for a page.
"""
