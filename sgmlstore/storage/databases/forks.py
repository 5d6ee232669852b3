"""Keeping a forked process away from the connections that it inherits.

Even closing one does harm: psycopg cancels the parent's query, and SQLite rolls back the parent's transaction
or deletes its log. Python closes whatever it frees, at exit too, so these objects must never be freed.
"""

import ctypes
from typing import Any

# Holds each connection while it is lent to a session. Only the process that added an entry removes it.
never_freed: set[Any] = set()
ctypes.pythonapi.Py_IncRef(ctypes.py_object(never_freed))
