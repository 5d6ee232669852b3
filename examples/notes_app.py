"""A small web application that keeps readers' notes beside the sections of a manual.

    python examples/notes_app.py [DATABASE_URL]

Its own table and the store share one database, so one SQL statement joins them.
"""

import sys
from pathlib import Path

from flask import Flask, abort, redirect, render_template_string, request, url_for
from sqlalchemy import Column, Engine, Integer, MetaData, Table, Text, create_engine, func, insert, select

from sgmlstore import Store

MANUAL = Path(__file__).with_name("manual.sgml")

metadata = MetaData()
# A note is tied to its section's `id` attribute, which outlives a new edition of the manual.
note = Table(
    "note",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("section", Text, nullable=False, index=True),
    Column("body", Text, nullable=False),
)

INDEX = """<!doctype html><title>Handbook</title>
<form><input name="q" value="{{ words }}" aria-label="Words"> <button>Find</button></form>
<ul>{% for section in sections %}
  <li><a href="{{ url_for('show', id=section.id) }}">{{ section.title }}</a> (notes: {{ section.notes }})
{% endfor %}</ul>"""

SECTION = """<!doctype html><title>{{ title }}</title>
<h1>{{ title }}</h1>
{% for para in paras %}<p>{{ para }}{% endfor %}
<h2>Notes</h2>
<ul>{% for body in notes %}<li>{{ body }}{% endfor %}</ul>
<form method="post"><input name="body" required aria-label="Note"> <button>Add</button></form>"""


def create_app(engine: Engine) -> Flask:
    app = Flask(__name__)
    metadata.create_all(engine)
    store = Store(engine)
    store.load(MANUAL, name="handbook")  # does nothing if the file is unchanged

    @app.get("/")
    def index():
        words = request.args.get("q", "").strip()
        dql = "SELECT @id AS id, sect1/title AS title FROM sect1"
        found = store.select(f"{dql} WHERE sect1 CONTAINS :q", {"q": words}) if words else store.select(dql)
        notes = func.count(note.c.id).label("notes")
        statement = (
            select(found.c.id, found.c.title, notes)
            .outerjoin_from(found, note, note.c.section == found.c.id)
            .group_by(found.c.id, found.c.title)
            .order_by(notes.desc(), found.c.title)
        )
        with engine.connect() as connection:
            return render_template_string(INDEX, words=words, sections=connection.execute(statement))

    @app.route("/sections/<id>", methods=["GET", "POST"])
    def show(id: str):
        rows = store.query("SELECT sect1/title, para FROM sect1 WHERE @id = ?", [id], elements="text").all()
        if not rows:
            abort(404)
        with engine.begin() as connection:
            if request.method == "POST":
                connection.execute(insert(note).values(section=id, body=request.form["body"]))
                return redirect(url_for("show", id=id))
            notes = connection.scalars(select(note.c.body).where(note.c.section == id).order_by(note.c.id))
            paras = [para for _, para in rows]
            return render_template_string(SECTION, title=rows[0].title, paras=paras, notes=notes)

    return app


if __name__ == "__main__":
    create_app(create_engine(sys.argv[1] if len(sys.argv) > 1 else "sqlite:///notes.db")).run()
