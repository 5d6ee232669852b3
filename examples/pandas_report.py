"""Reads the sample manual into pandas, through the SQLAlchemy dialect.

sgmlstore load examples/manual.sgml
python examples/pandas_report.py [sgmlstore:///sgmlstore.db]
"""

import sys

import pandas as pd
from sqlalchemy import create_engine, text

engine = create_engine(sys.argv[1] if len(sys.argv) > 1 else "sgmlstore:///sgmlstore.db")

# Any DQL query is a data frame.
parts = pd.read_sql(
    text("""
        SELECT entry[1] AS part, CAST(entry[2] AS INTEGER) AS quantity, CAST(entry[3] AS REAL) AS price
        FROM row WHERE entry[3] > :least
    """),
    engine,
    params={"least": 0},
)
parts["cost"] = parts.quantity * parts.price
print(parts.to_string(index=False))
print(f"\nReplacing every part costs {parts.cost.sum():.2f}.\n")

# So is an element name: its text, its attributes, and the children that occur at most once.
sections = pd.read_sql_table("sect1", engine)
sections["words"] = sections["#text"].str.split().str.len()
print(sections.nlargest(3, "words")[["@id", "title", "words"]].to_string(index=False))
