"""A plan as SQL.

Each kind of node has a function here, and each database a file for what it does differently.
"""
