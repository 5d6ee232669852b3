from sgmlstore.storage.statement import Rows

__all__ = ["Rows"]
