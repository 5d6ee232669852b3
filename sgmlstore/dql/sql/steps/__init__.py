"""Joining one element from another: up, down, and where names meet."""
