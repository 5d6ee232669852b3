"""Writing records to an ordinary SQL table."""

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.records import Records
from sgmlstore.results import tables
from sgmlstore.results.columns import typed_columns
from sgmlstore.results.tables import IfExists as IfExists
from sgmlstore.storage.session import Session


def write_table(session: Session, records: Records, name: str, if_exists: IfExists) -> int:
    columns = [records.document_column, *records.fields]
    rows = (
        (document, *(row[field][0] if field in row else None for field in records.fields))
        for document, found in records.found(session)
        for row in found
    )
    try:
        return tables.write_table(
            session, name, columns, *typed_columns(["text"] * len(columns), rows), if_exists
        )
    except tables.TableError as error:
        raise ExtractionError(str(error)) from None
