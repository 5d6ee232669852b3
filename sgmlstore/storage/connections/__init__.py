"""Where sessions get their connections, and how a running query is reached from outside."""
