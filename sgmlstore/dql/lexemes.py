from sgmlstore.dql.syntax.lexemes import *  # noqa: F403
