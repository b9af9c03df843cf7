import csv
import gzip
import io
import random
import warnings

import numpy as np
import pytest
from file_samples import in_chunks_of, outcomes, plain

import minitf
from minitf._src.formats.csv import rows as csv_rows
from minitf._src.formats.csv.decimals import read_decimals
from minitf._src.formats.csv.dialect import Dialect
from minitf._src.formats.csv.fields import find_fields
from minitf._src.formats.numbers import parse_numbers

CsvDataset = minitf.data.experimental.CsvDataset
beyond = pytest.mark.beyond


def read_all(tf, path, **arguments):
    make = tf.data.experimental.make_csv_dataset
    (batch,) = make(path, 1000, num_epochs=1, shuffle=False, **arguments)
    return batch


@pytest.mark.parametrize(
    ("line", "arguments", "expected"),
    [
        (" 1 ,a", {}, [1, b"a"]),
        ('"1","a,""b""\n"', {}, [1, b'a,"b"\n']),
        (',""', {}, [-1, b"none"]),
        ('NA,"NA"', {"na_value": "NA"}, [-1, b"none"]),
        ('1;"a,', {"field_delim": ";", "use_quote_delim": False}, [1, b'"a,']),
        ('x,1,y,a,bad"quote', {"select_cols": [1, 3]}, [1, b"a"]),
        ([["1,a"], ["2,b"]], {}, [[[1], [2]], [[b"a"], [b"b"]]]),
    ],
)
def test_decode_csv(tf, line, arguments, expected):
    assert plain(tf.io.decode_csv(line, [-1, "none"], **arguments)) == expected


@pytest.mark.parametrize(
    "line", ["", "1", "1,a,b", "x,a", "1.0,a", ",a", '1,a"b', '1,"a"b', '1,"a', "1,a\n", "1,a\r"]
)
def test_a_bad_line_fails_alone_in_a_map(tf, line):
    defaults = [tf.constant([], tf.int32), ""]
    lines = tf.data.Dataset.from_tensor_slices(['1,"a"'] * 20 + [line, '2,"b"'])
    found = outcomes(tf, lines.map(lambda line: tuple(tf.io.decode_csv(line, defaults))))
    assert found == [(1, b"a")] * 20 + [tf.errors.InvalidArgumentError, (2, b"b")]


def test_crlf_lines_parse_as_csv(tf, write):
    lines = tf.data.TextLineDataset(write(b"1,oak\r\n2,elm\r\n3,ash"))
    found = outcomes(tf, lines.map(lambda line: tuple(tf.io.decode_csv(line, [0, ""]))))
    assert found == [(1, b"oak"), (2, b"elm"), (3, b"ash")]


def test_numpy_splits_exactly_the_rows_that_the_grammar_allows():
    draw, dialect = random.Random(0), Dialect()
    for _ in range(3000):
        rows = [bytes(draw.choices(b'a,,"""\n\r', k=draw.randrange(6))) for _ in range(2)]
        fields = find_fields(rows, dialect)
        assert (fields is None) == any(dialect.split(row)[1] for row in rows), rows
        assert (fields is None) != all(map(dialect.grammar.row.fullmatch, rows)), rows
        if fields:
            found = [fields.text[a:b] for a, b in zip(fields.starts, fields.stops, strict=True)]
            expected = [value for row in rows for value in dialect.values(row)]
            assert [field.replace(b'""', b'"') for field in found] == expected


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("longest", [9, 40])
def test_numpy_reads_numbers_bit_for_bit_or_not_at_all(dtype, longest):
    draw, dtype = random.Random(0), minitf.as_dtype(dtype)
    texts = [bytes(draw.choices(b"0011259.-+e ", k=draw.randrange(9))) for _ in range(4000)]
    for _ in range(1500):
        low = np.float32(draw.gauss(0, 1) * 10 ** draw.choice([0, 0, 3, 9, -9, -40, 37]))
        halfway = (float(low) + float(np.nextafter(low, np.float32(9)))) / 2
        forms = [b"%d", b"%g", b"%.3f", b"%.18e", b"%.12E", b"%.25f", b"%r"]
        texts += [form % number for form in forms for number in (float(low), halfway)]
    texts = [text for text in texts if len(text) <= longest]
    sizes = np.array(list(map(len, texts)))
    numbers, is_read = read_decimals(b"".join(texts), sizes.cumsum() - sizes, sizes, dtype)
    read = [text for text, flag in zip(texts, is_read, strict=True) if flag]
    assert len(read) > 2000
    assert numbers[is_read].tobytes() == parse_numbers(read, dtype).tobytes()


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_what_the_csv_module_writes_is_read_back(tf, write, compression):
    draw, text = random.Random(0), io.StringIO()
    words = ["", "oak", "é", "a,b", '"', "two\nlines", "\r\n\n", "\0", " "]
    rows = [(n - 9, draw.choice(words) + draw.choice(words), draw.random()) for n in range(3000)]
    csv.writer(text).writerows([("the\nheader", "b", "c"), *rows])
    data = text.getvalue().encode()
    path = write(gzip.compress(data) if compression else data)
    defaults = [tf.int64, "", tf.float64]
    dataset = tf.data.experimental.CsvDataset([path] * 2, defaults, compression, header=True)
    assert outcomes(tf, dataset) == [(n, word.encode(), x) for n, word, x in rows] * 2


@pytest.mark.parametrize(
    "text",
    [
        b"12,oak\r\n45,elm",
        b"12,oak\r45,elm\r",
        b'"12","oak"\n"45","elm"\n',
        pytest.param(b"\xef\xbb\xbf12,oak\n45,elm\n", marks=beyond),
        pytest.param(b"\n12,oak\r\n\r\n  \n45,elm\n\n", marks=beyond),
    ],
)
def test_an_untidy_file_reads_as_the_clean_one(tf, write, text):
    dataset = tf.data.experimental.CsvDataset(write(text), [tf.int32, tf.string])
    assert outcomes(tf, dataset) == [(12, b"oak"), (45, b"elm")]


def test_columns_are_selected_or_excluded(tf, write):
    path, read = write(b"1,x,3\n4,y,6\n"), tf.data.experimental.CsvDataset
    for arguments in [{"select_cols": [0, 2]}, {"exclude_cols": [1]}]:
        assert outcomes(tf, read(path, [tf.int32] * 2, **arguments)) == [(1, 3), (4, 6)]
    for columns in [[2, 0], [0], [-1, 0]]:
        with pytest.raises(tf.errors.InvalidArgumentError, match="select_cols"):
            list(read(path, [tf.int32] * 2, select_cols=columns))


def test_each_malformed_row_fails_alone(tf, write):
    path = write(b"1,2\n3\n4,5\nx,6\n7,8,9\n1_0,1\n2147483648,1\n,1\n10,11\n")
    found = outcomes(tf, tf.data.experimental.CsvDataset(path, [tf.int32, tf.int32]))
    bad = tf.errors.InvalidArgumentError
    assert found == [(1, 2), bad, (4, 5), bad, bad, bad, bad, bad, (10, 11)]


def test_errors_name_the_file_the_line_and_the_column(write):
    path = write(b'"a\nb",1\n\n' * 9000 + b'c,x\n"open,2\nd,3\n"e",4\n')
    *_, number, quote, third, fourth = outcomes(minitf, CsvDataset(path, ["", 0]), str)
    assert f"{path}, line 27001, column 2: 'x' is not a valid int32" in number
    assert "line 27002, column 1: a quote is opened and never closed" in quote
    assert (third, fourth) == ((b"d", 3), (b"e", 4))


def test_a_quote_stays_open_only_up_to_the_limit(write, monkeypatch):
    monkeypatch.setattr(csv_rows, "MOST_QUOTED_BYTES", 2**21)
    line = b"x" * 1023 + b"\n"
    dataset = CsvDataset(write(b'"' + line * 1500 + b'"\n"' + line * 2500 + b'"\n'), [""])
    first, *rest = outcomes(minitf, dataset)
    bad = minitf.errors.InvalidArgumentError
    assert (first, rest) == ((line * 1500,), [bad, *[(line[:-1],)] * 2499, bad])


def test_skipping_and_counting_agree_with_reading(write):
    path = write(b"n\n" + b"".join(b"bad\n" if n % 50 == 7 else b"%d\n" % n for n in range(6000)))
    dataset = CsvDataset([path, path], [0], header=True)
    expected = outcomes(minitf, dataset)
    assert dataset.cardinality(exact=True) == len(expected) == 12000
    for count in (5, 6000, 11990, 13000):
        skipped = in_chunks_of(minitf, 3, dataset.skip(count).take(60))
        assert outcomes(minitf, skipped) == expected[count:][:60]
    with pytest.raises(minitf.errors.NotFoundError):
        CsvDataset([path, "absent", path], [0]).cardinality(exact=True)


@pytest.mark.parametrize(
    ("text", "defaults", "header", "advice"),
    [
        (b"1;2,5\n", [0, 0.0], False, "field_delim=';'"),
        (b'"a"\t"b"\n', ["", ""], False, r"field_delim='\t'"),
        (b"a,b\n1,2\n", [0, 0], False, "header=True"),
        (b"Title\n\na,b\n1,2\n", [0, 0], True, "header=2"),
        (b"Title,\na,b\nx,y\n", ["", ""], True, "header=2"),
        (b"1,NA\n", [0, 0], False, "na_value='NA'"),
        (b'1,"2,5"\n', [0, 0.0], False, "decimal point"),
        (b'5" nail,1\n', ["", 0], False, "use_quote_delim=False"),
        (gzip.compress(b"1,2\n", mtime=0), [0, 0], False, 'compression_type="GZIP"'),
    ],
    ids=range(9),
)
def test_an_error_names_the_likely_cause(write, text, defaults, header, advice):
    assert advice in outcomes(minitf, CsvDataset(write(text), defaults, header=header), str)[0]


@pytest.mark.parametrize(
    ("text", "advice", "remedy"),
    [
        (b"a;b\n1;2\n", "field_delim=';'", {"field_delim": ";"}),
        (b"a\tb\n1\t2\n", r"field_delim='\\t'", {"field_delim": "\t"}),
        (b"Title\n\na,b\n1,2\n", "header=2", {"header": 2}),
        (b"Title,\na,b\n1,2\n", "header=2", {"header": 2}),
        (b"sep=;\na;b\n1;2\n", "header=2", {"header": 2, "field_delim": ";"}),
        (gzip.compress(b"a,b\n1,2\n"), 'compression_type="GZIP"', {"compression_type": "GZIP"}),
    ],
    ids=range(6),
)
def test_make_csv_dataset_names_a_remedy_that_works(write, text, advice, remedy):
    with pytest.raises((ValueError, minitf.errors.DataLossError), match=advice):
        read_all(minitf, write(text))
    assert plain(read_all(minitf, write(text), **remedy)) == {"a": [1], "b": [2]}


@pytest.mark.filterwarnings("ignore:.*is read as text")
def test_make_csv_dataset_infers_the_narrowest_dtypes(tf, write):
    path = write(b"a,b,c,d,e,f\n1,1,1,1,1,\n,3000000000,.5,1e100,x,\n")
    names = [column.dtype.name for column in read_all(tf, path).values()]
    assert names == ["int32", "int64", "float32", "float64", "string", "string"]


def test_make_csv_dataset_selects_labels_and_repeats(tf, write):
    pattern = [write(b"a,b,c\n%d,x,2.5\n" % n, f"{n}.csv") for n in range(2)]
    batches = tf.data.experimental.make_csv_dataset(
        pattern, 3, label_name="a", select_columns=["c", 0], shuffle=False
    )
    assert batches.element_spec[1] == tf.TensorSpec([3], tf.int32)
    features = {"c": [2.5] * 3}
    assert outcomes(tf, batches.take(2)) == [(features, [0, 1, 0]), (features, [1, 0, 1])]


def test_make_csv_dataset_can_ignore_bad_rows(tf, write):
    arguments = {"column_names": ["n"], "column_defaults": [tf.int32], "header": False}
    batch = read_all(tf, write(b"1\nx\n3\n"), ignore_errors=True, **arguments)
    assert plain(batch) == {"n": [1, 3]}


@pytest.mark.parametrize(
    ("texts", "arguments"),
    [
        ([], {}),
        ([b""], {}),
        ([b"a,a\n1,2\n"], {}),
        ([b"a,b\n1\n"], {}),
        ([b"a,b\n1,2\n", b"a,c\n1,2\n"], {}),
        ([b"\xe9,b\n1,2\n"], {}),
        ([b"a,b\n1,2\n"], {"label_name": "c"}),
        ([b"a,b\n1,2\n"], {"select_columns": ["c"]}),
        ([b"a,b\n1,2\n"], {"header": False}),
    ],
)
def test_make_csv_dataset_refuses_what_cannot_work(tf, write, tmp_path, texts, arguments):
    for number, text in enumerate(texts):
        write(text, f"{number}.csv")
    with pytest.raises(ValueError):
        tf.data.experimental.make_csv_dataset(str(tmp_path / "*.csv"), 2, **arguments)


def test_a_selected_first_column_does_not_hide_another_separator(write):
    dataset = CsvDataset(write(b"oak;1\nelm;2\n"), [""], select_cols=[0])
    (message,) = outcomes(minitf, dataset, str)
    assert "field_delim=';'" in message


def test_a_lone_column_of_strings_is_taken_for_no_title(tf, write):
    batch = read_all(tf, write(b"tree\noak\nelm\n"), select_columns=["tree"])
    assert plain(batch) == {"tree": [b"oak", b"elm"]}


@pytest.mark.parametrize(
    "ids", [[b"0x1f9840a85d5af5bf", b"0x1f9840a85d5af5c0"], [b"0X1F", b"-0x2"]]
)
def test_a_column_of_hexadecimal_ids_stays_text(tf, write, ids):
    assert plain(read_all(tf, write(b"wallet\n" + b"\n".join(ids)))["wallet"]) == ids


def warnings_of(path, **arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        list(minitf.data.experimental.make_csv_dataset(path, 50, num_epochs=3, **arguments))
    return [str(each.message).replace(path, "FILE") for each in caught]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b'a,trees\nx,12\ny,"1,204"\n', ["FILE, line 3, column 2: 'trees'", "'1,204'"]),
        (b"a,b\n1,n/a\n2,n/a\n3,4\n", ["line 2, column 2", "na_value='n/a'"]),
        (b"a,b\n1,2\n2,NaN\n", ["line 3, column 2", "na_value='NaN'"]),
        (b"a,b\nkg,cm\n1,2\n3,4\n", ["line 2, column 1", "'kg'", "line 2, column 2", "'cm'"]),
        (b"a,b\n" + b"1,2\n" * 30 + b"1,2kg\n1,3kg\n", ["line 32, column 2", "'2kg'"]),
        (b"a,b\n" + b"1,2\n" * 200 + b",\n" * 20_000, ["FILE, line 202", "only separators"]),
        (b'"a","b"\n"1","2"\n"",""\n', ["FILE, line 3", "only separators"]),
        (b"a, b, c\n1, 2, 3\n", ["FILE, line 1, column 2", "' b' starts with a space"]),
        (b",b\n1,2\n", ["FILE, line 1, column 1", "is empty"]),
    ],
    ids=lambda value: str(value[:1]),
)
def test_a_table_that_is_likely_misread_warns_once(write, text, expected):
    (message,) = warnings_of(write(text))
    assert [part for part in expected if part not in message] == []


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (b"ticket,b\n17,\nA/5,1\nPC 1,2\n18,3\n", {}),
        (b"a,b\n1,n/a\n2,3\n", {"na_value": "n/a"}),
        (b"a,b\n1,n/a\n2,3\n", {"column_defaults": [0, ""]}),
        (b"day,b\n02.01.2024,1\n04.03.2024,2\n", {}),
        (b",b\n1,2\n", {"select_columns": ["b"]}),
        (b",b\n1,2\n", {"column_names": ["", "b"]}),
    ],
)
def test_a_table_that_is_read_as_meant_does_not_warn(write, text, arguments):
    assert warnings_of(write(text), **arguments) == []
