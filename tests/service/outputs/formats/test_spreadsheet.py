import csv
import io

import pytest

from fogline.outputs.formats.spreadsheet import cell, table


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r1", "\uff1d1"])
def test_text_that_would_run_is_marked_as_text(text):
    assert cell(text) == f"'{text}"


def test_everything_else_is_read_back_as_it_was():
    text = table([["雾", 'a,"b"\nc', -3.5, None]]).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text))) == [["雾", 'a,"b"\nc', "-3.5", ""]]
