from sgmlstore.dql.operands.parameters import *  # noqa: F403
