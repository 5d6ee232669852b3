"""Records that have no element of their own are given a node, and are then treated like any others."""
