"""`playground`: the same documents, on a page whose table and settings can be changed.

Start at `respond.py`, which answers every request of the page. `server.py` serves that on this
machine, and `site.py` packs it for a visitor's browser. The script in `web/` holds no boosting.
"""
