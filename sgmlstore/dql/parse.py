from sgmlstore.dql.syntax.parser import *  # noqa: F403
