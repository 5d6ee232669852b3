"""The REPL in a pseudo-terminal."""

import stat

import pexpect

from tests.cli.slow import SLOW
from tests.manual import MANUAL

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"
BLUE_AND_BOLD = "\x1b[0;34;1m"


def type_in(child, keys, *expected):
    """Wait for a fresh prompt, which turns bracketed paste on; then type, and wait for each answer."""
    child.expect_exact("\x1b[?2004h")
    child.send(keys)
    for text in expected:
        child.expect(text)


def leave(child, keys):
    type_in(child, keys, pexpect.EOF)
    child.close()
    assert child.exitstatus == 0


def test_a_session_from_an_empty_database(terminal, db_url):
    child = terminal("--db", db_url)
    child.expect("there is no store")
    type_in(child, f".load '{MANUAL}' --name handbook\r", "Stored 1 document")
    type_in(child, ".documents\r", "handbook +sgml")
    type_in(child, ".structure glossentry\r", r"glossterm \(3\)")
    type_in(child, "SELECT chapter/title\rFROM book\rLIMIT 2;\r", "<title>Setting Type</title>", "2 rows")
    type_in(child, "SELECT titel FROM book;\r", "did you mean title", r"\^{5}")
    type_in(child, "SELECT unfinished" + CTRL_C)
    type_in(child, ".format jsonl\r")
    type_in(child, ".timing on\r", "Timing is on")
    type_in(child, "SELECT edition FROM book\r\r", '{"edition": "3"}', r"1 row, [\d.,]+ ms")
    leave(child, CTRL_D)


def test_completion_and_highlighting(terminal, manual_url):
    child = terminal("repl", "--db", manual_url)
    child.expect("1 document")
    type_in(child, "SELECT bookinfo/")
    child.expect_exact(BLUE_AND_BOLD + "SELECT")
    child.expect("subtitle")
    child.send("ed\t")
    child.expect("ition")
    child.send(" FROM book;\r")
    child.expect("<edition>3</edition>")
    type_in(child, ".str", "Show the tree")
    child.send(CTRL_C)
    leave(child, ".quit\r")


def test_help_and_exit_need_no_dot_and_no_semicolon(terminal, manual_file):
    child = terminal("--db", manual_file)
    type_in(child, "help\r", r"\.search WORDS")
    type_in(child, ".search --in sect1 how much ink\r", "Inking")
    leave(child, "exit\r")


def test_history_is_private_and_outlives_the_session(terminal, manual_file, tmp_path):
    first = terminal("--db", manual_file)
    type_in(first, "SELECT edition\rFROM book;\r", "1 row")
    leave(first, CTRL_D)
    assert stat.S_IMODE((tmp_path / "history").stat().st_mode) == 0o600
    second = terminal("--db", manual_file)
    type_in(second, "", "dql>")
    second.send(UP)
    second.expect("edition")
    second.send("\r")
    second.expect("<edition>3</edition>")


def test_only_long_results_go_to_the_pager_which_may_quit_early(terminal, manual_file):
    child = terminal("--db", manual_file, PAGER="sed -e s/^/paged:/ -e 3q")
    type_in(child, "SELECT edition FROM book;\r", "(?<!paged:)<edition>3</edition>")
    type_in(child, "SELECT book//para, //title, //entry FROM book;\r", "paged:para", "at least")
    leave(child, CTRL_D)


def test_ctrl_c_cancels_a_query_and_keeps_the_session(terminal, slow_url):
    child = terminal("--db", slow_url)
    type_in(child, f"SELECT COUNT(*) FROM a; {SLOW};\r", "1 row")
    assert child.expect([pexpect.TIMEOUT, "row"], timeout=0.5) == 0
    child.sendintr()
    child.expect("Cancelled")
    type_in(child, "SELECT COUNT(*) + 1 FROM b;\r", "2001")
