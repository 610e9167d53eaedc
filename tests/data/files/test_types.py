"""What a file's types, or a formula, say about a column."""

import gzip
import io

import pandas as pd
import pytest

from reference import InputError
from reference.data.files import Reading, read_table
from reference.data.files.source import MAX_LINE
from tests.data.files.samples import contents


@pytest.mark.parametrize("texts", [["10001", "94110", "60601"], ["NA", "EU", "N/A"], ["1", "1.0"]])
def test_parquet_strings_are_levels(saved, texts):
    frame = pd.DataFrame({"zip": [*texts * 3, None], "x": 1})
    assert contents(read_table(saved(frame.to_parquet())))["zip"] == [*texts * 3, None]


def test_options_overrule_parquet_strings(saved):
    path = saved(pd.DataFrame({"a": ["1.5", "NA", "2"], "b": ["NA", "u", "u"]}).to_parquet())
    data = read_table(path, Reading(numeric=["a"], missing=["NA"]))
    assert contents(data) == {"a": [1.5, None, 2], "b": [None, "u", "u"]}


def test_parquet_states_its_header_and_its_orders(saved):
    sizes = pd.Categorical(["L", "S", "L"], ["S", "M", "L"], ordered=True)
    X = read_table(saved(pd.DataFrame({"1": [1, 2, 3], "2": sizes}).to_parquet())).X
    assert (X.names, X.columns[1].levels, X.columns[1].ordered) == (("1", "2"), (*"SML",), True)


@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}, b"\xff\0"])
def test_a_nested_parquet_column_matters_only_if_it_is_used(saved, cell):
    path = saved(pd.DataFrame({"tags": [cell] * 2, "x": [1, 2]}).to_parquet())
    assert contents(read_table(path, Reading(columns=["x"]))) == {"x": [1, 2]}
    with pytest.raises(InputError, match=r"(?s)holds lists, records or bytes.*exclude=\['tags'\]"):
        read_table(path)


def test_identifiers_are_not_called_dates_or_units(read):
    ids = ["7590-VHVEG", "5575-GNVDE", "3668-QPYBK", "7795-CFOCW", "9237-HQITU"]
    with pytest.raises(InputError, match="'7590-VHVEG' is one of many text values that differ"):
        read("customer,x\n" + "".join(f"{each},1\n" for each in ids))


def test_a_compressed_line_is_refused_before_the_rest_is_unpacked(saved):
    """The archive's damaged end is never reached."""
    with gzip.open(packed := io.BytesIO(), "wb", compresslevel=1) as stream:
        stream.write(b"1" * 5 * MAX_LINE)
    with pytest.raises(InputError, match="a line is past the limit"):
        read_table(saved(packed.getvalue()[:-20]))
