import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogline_models.media.sheets import read_text
from fogline_models.media.tables import TableError, parse_table, read_table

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
        ("file,metres\na.jpg,1\n", "needs a header line with these columns: visibility_m$"),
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


@pytest.mark.parametrize(("encoding", "guesses"), [("utf-8", 0), ("utf-16", 0), ("cp1252", 2)])
def test_a_guessed_encoding_is_named_for_tables_and_for_plain_text(tmp_path, caplog, encoding, guesses):
    read(tmp_path, CLEAN.encode(encoding))
    assert read_text(tmp_path / "labels.csv") == CLEAN
    assert caplog.text.count(f"labels.csv was read as {encoding}") == guesses


def column(*cells, separator=";"):
    data = f"id{separator}x\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    return parse_table("here", data.encode(), lambda name: name in ("id", "x")).rows


@pytest.mark.parametrize(
    ("cells", "separator", "first"),
    [
        (["1,234", "1,236.5"], ",", 1234),
        (["1,234", "12.5"], ",", 1234),
        (["1,234", "12,5"], ";", 1.234),
        (["1,234", "0,750"], ";", 1.234),
        (["1,234", "118,250"], ";", 1.234),
        (["1.234", "1.236,5"], "\t", 1234),
        (["1.234", "7"], ",", 1.234),
    ],
)
def test_its_column_settles_a_number_that_reads_two_ways(cells, separator, first):
    assert column(*cells, separator=separator)[0].number("x", at_most=10_000) == first


@pytest.mark.parametrize("cells", [["1,234", "7"], ["1,234", "2.5", "2,5"]])
def test_a_column_that_does_not_settle_it_is_no_ground_for_a_guess(cells):
    with pytest.raises(TableError, match=r"write 1234 or 1,2340"):
        column(*cells)[0].number("x", at_most=10_000)


@settings(derandomize=True, deadline=None)
@given(
    st.text(
        st.characters(min_codepoint=0xA1, max_codepoint=0xD7FF, categories=["L", "S"]), min_size=1, max_size=6
    )
)
def test_valid_utf8_is_utf8_however_short(name):
    assert column(name)[0].text("x") == name


def test_a_repeated_name_matters_only_when_it_is_read(tmp_path):
    (path := tmp_path / "a.csv").write_text("file,note,note\na,b,c\n")
    [row] = read_table(path, ["file"])
    assert row.text("file") == "a"
    with pytest.raises(TableError, match="two columns named 'note'"):
        row.text("note")


def test_a_limit_settles_an_ambiguous_mark():
    assert column("37,125")[0].number("x", at_most=90) == 37.125


def test_placeholders_are_blank_unless_read_verbatim():
    [row] = column("Not Reported")
    assert (row.text("x"), row.text("absent"), row.verbatim("x")) == (None, None, "Not Reported")


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**9), 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_with_decimals_reads_alike_in_every_locale(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert column(text)[0].number("x") == hundredths / 100
