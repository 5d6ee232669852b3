import runpy
import sys

from tests.manual import ROOT


def test_the_web_application(host):
    client = runpy.run_path(ROOT / "examples" / "notes_app.py")["create_app"](host).test_client()
    page = client.post("/sections/care-cleaning", data={"body": "<b>gloves"}, follow_redirects=True).text
    assert "<h1>Cleaning</h1>" in page
    assert "<li>&lt;b&gt;gloves" in page
    found = client.get("/", query_string={"q": "oil"}).text
    assert found.index("Cleaning</a> (notes: 1)") < found.index("Oiling</a> (notes: 0)")
    assert "Locking Up" not in found
    assert "Locking Up" in client.get("/").text
    assert client.get("/sections/nothing").status_code == 404


def test_the_pandas_script(manual_url, dialect_url, monkeypatch, capsys):
    url = dialect_url(manual_url).render_as_string(hide_password=False)
    monkeypatch.setattr(sys, "argv", ["pandas_report.py", url])
    runpy.run_path(ROOT / "examples" / "pandas_report.py")["engine"].dispose()
    printed = capsys.readouterr().out
    assert "Replacing every part costs 304.80." in printed
    assert "printing-ink" in printed
