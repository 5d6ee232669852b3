"""The kinds of archive. Each is one module that follows `interface.Container`, listed in `archives`."""
