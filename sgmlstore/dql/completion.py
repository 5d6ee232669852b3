from sgmlstore.dql.syntax.completion import *  # noqa: F403
