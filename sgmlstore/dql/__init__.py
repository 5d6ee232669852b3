"""DQL: parse, resolve against the structure, build SQL, make rows."""
