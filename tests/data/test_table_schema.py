import pandas as pd
import pytest

from astgen.data.table_schema import describe_table_file
from astgen.errors import AstgenError


@pytest.mark.parametrize("separator", ",;\t")
def test_dtypes_are_inferred_from_the_first_rows(tmp_path, separator):
    rows = ["id,Unit Price,ok,day,city,empty", '1,2,True,2024-01-05,"New\nYork",', "2,2.5,false,,NA,"]
    (path := tmp_path / "sales.csv").write_text("\ufeff" + "\n".join(rows).replace(",", separator), encoding="utf-8")
    expected = {"id": "int", "Unit Price": "float", "ok": "bool", "day": "datetime", "city": "str", "empty": ""}
    assert describe_table_file(path).columns == expected


def test_labels_equal_those_of_pandas(tmp_path):
    (path := tmp_path / "table.csv").write_text('\n,a,a, b,"c,d"\n1,2,3,4,5\n')
    assert list(describe_table_file(path).columns) == list(pd.read_csv(path).columns)


@pytest.mark.parametrize(("content", "message"), [("", "no header row"), ('"a,b\n1,2', "line 1")])
def test_invalid_file_is_rejected(tmp_path, content, message):
    (path := tmp_path / "table.csv").write_text(content)
    with pytest.raises(AstgenError, match=message):
        describe_table_file(path)
