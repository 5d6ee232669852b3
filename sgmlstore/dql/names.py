from sgmlstore.dql.syntax.names import *  # noqa: F403
