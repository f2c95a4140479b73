import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpulab.base.text import printable
from gpulab.errors import GpulabError
from gpulab.inventory import Pc, read_pcs
from gpulab.settings import Settings

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("list") / "lab.csv"


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@seeded
@given(
    numbers=st.lists(st.integers(1, 254), min_size=1, max_size=8, unique=True),
    room=st.sampled_from(["一机房", "A 101", 'the "old", small; one', "信息楼301"]),
    order=st.permutations(range(5)),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    header=st.sampled_from(["Name,IP,ROOM,mac,notes", "计算机名,IP地址,机房,MAC地址,备注"]),
)
def test_a_list_reads_back_in_any_dialect(path, numbers, room, order, delimiter, encoding, line_end, quoting, header):
    pcs = [Pc(f"pc{n}", f"10.0.0.{n}", room, [f"02:00:00:00:00:{n:02x}"]) for n in numbers]
    rows = [header.split(","), *([pc.name, pc.address, room, pc.macs[0].upper(), "a,b;c\nd"] for pc in pcs)]
    rows = [["Our PCs"], [], *([row[at] for at in order] for row in rows)]
    path.write_bytes(as_csv(rows, delimiter=delimiter, lineterminator=line_end, quoting=quoting).encode(encoding))
    assert read_pcs(path) == pcs


def read_or_refuse(path):
    try:
        return read_pcs(path)
    except GpulabError as error:
        assert error.render() == printable(error.render())
        assert error.render().count("\n") == 1
        return []


@settings(seeded, max_examples=300)
@given(
    column=st.sampled_from(["address", *Settings.model_fields]),
    name=st.just("pc01") | st.text(max_size=8),
    text=st.text(max_size=20) | st.text("0123456789.:[]{}-,'v \x1b", max_size=12),
)
def test_any_cell_gives_valid_settings_or_a_message(path, column, name, text):
    path.write_text(as_csv([["name", column], [name, text]]), encoding="utf-8")
    for pc in read_or_refuse(path):
        Settings.model_validate(pc.settings)
        assert pc.name == printable(pc.name)


@seeded
@given(start=st.sampled_from([b"", b"name,ip\n", b"\xff\xfe", b"PK\x03\x04"]), rest=st.binary(max_size=60))
def test_any_bytes_give_pcs_or_a_message(path, start, rest):
    path.write_bytes(start + rest)
    assert all(pc.name and pc.address for pc in read_or_refuse(path))
