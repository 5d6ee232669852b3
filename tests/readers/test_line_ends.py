from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore.readers.decoding.line_ends import with_plain_line_ends


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("a\r\n\x1a", max_size=4)))
def test_it_does_not_matter_where_the_chunks_are_cut(chunks):
    whole = "".join(chunks).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    assert "".join(with_plain_line_ends(chunks)) == whole
