import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogline_models.media.tables import Row, TableError, read_table

CLEAN = "file,visibility_m\nMünchen Süd.jpg,140\nb.jpg,2000\n"


def read(tmp_path, data):
    path = tmp_path / "labels.csv"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return [
        (row.text("file"), row.number("visibility_m")) for row in read_table(path, ["file", "visibility_m"])
    ]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("file,visibility_m", "FILE,Visibility (m)"),
        "Fog labels, winter\n\n" + CLEAN.replace("\n", "\n,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("140", "140,0").replace("2000", "2.000,0"),
        CLEAN.replace("2000", "2 000") + "file,visibility_m\n# checked\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    assert read(tmp_path, data) == [("München Süd.jpg", 140), ("b.jpg", 2000)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "needs a header line with these columns: file, visibility_m"),
        ("file,metres\na.jpg,1\n", "needs a header line"),
        ("file,visibility_m,File\n", "two columns named 'file'"),
        (CLEAN + "\nc.jpg,far\n", "line 5: visibility_m is 'far'"),
        (CLEAN + "c.jpg,nan\n", "line 4: .* not a number"),
        (CLEAN + 'c.jpg,"1,305"\n', "line 4: .* ambiguous"),
        ("file;visibility_m\nc.jpg;1.305\n", "line 2: .* ambiguous"),
        (CLEAN + "c.jpg,1,5\n", "line 4: it has more cells"),
        (CLEAN + '"c.jpg,1\nd.jpg,2\n', "line 4: a quotation mark is never closed"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, data, message):
    with pytest.raises(TableError, match=message):
        read(tmp_path, data)


def test_a_limit_settles_an_ambiguous_mark():
    assert Row("here", {"latitude": "37,125"}, ";").number("latitude", at_most=90) == 37.125


def test_placeholders_are_blank_unless_read_verbatim():
    row = Row("here", {"note": "Not Reported"})
    assert (row.text("note"), row.text("absent"), row.verbatim("note")) == (None, None, "Not Reported")


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**9), 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_with_decimals_reads_alike_in_every_locale(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert Row("here", {"km": text}, ";").number("km") == hundredths / 100
