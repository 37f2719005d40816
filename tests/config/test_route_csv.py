import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from config import table
from config.errors import InputError
from config.route_csv import read_route

CLEAN = "x,y,speed\n564075.125,5146869.5,1.5\n564076.5,5146870.25,-0.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = CLEAN.partition("\n")[2]

SAME_ROUTE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "aligned with spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "capitals": CLEAN.upper(),
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "comments": '# x y of the "top row\n' + CLEAN.replace("\n", "\n# x, y, 3, 4\n"),
    "comments after numbers": CLEAN.replace("1.5\n", "1.5 # gate, slow.\n"),
    "commented header": "# made by hand\n# x_m; y_m; vx_mps\n" + ROWS.replace(",", "; "),
    "titles": "Route x y\nField 3,2025,7\n\n" + CLEAN,
    "title in a Windows code page": "Höhe\n".encode("cp1252") + CLEAN.encode(),
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "units in headings": "X (m),Y [metres],Speed (m/s)\n" + ROWS,
    "units in headings among spaces": "x (m) y (m) speed (m/s)\n" + ROWS.replace(",", " "),
    "row of units": "x,y,speed\nm,m,m/s\n" + ROWS,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "note past the last column": CLEAN.replace("1.5\n", "1.5,gate\n"),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "grouped thousands": "x;y;speed\n564.075,125;5 146 869,5;1,5\n564.076,5;5.146.870,25;-0,5\n",
    "other columns": ',speed,note,y,x,x_error\n0,1.5,"a,\nb",5146869.5,564075.125,9\n'
    "1,-0.5,,5146870.25,564076.5,nan",
}


@pytest.mark.parametrize("form", SAME_ROUTE)
def test_every_way_of_saving_gives_the_same_route(saved, form):
    route = read_route(saved(SAME_ROUTE[form]))
    assert route.points_m.tolist() == [[564075.125, 5146869.5], [564076.5, 5146870.25]]
    assert route.speeds_m_s.tolist() == [1.5, -0.5]
    for array in (route.points_m, route.speeds_m_s):
        assert array.flags.c_contiguous
        assert array.flags.writeable


def test_a_route_without_speeds_sets_no_limit(saved):
    assert read_route(saved("x,y\n0,0\n3,4\n")).speeds_m_s.tolist() == [math.inf] * 2


def test_an_empty_speed_keeps_the_one_above(saved):
    route = read_route(saved("x,y,speed\n0,0,\n1,0,-0.5\n2,0,\n3,0\n4,0,1\n"))
    assert route.speeds_m_s.tolist() == [math.inf, -0.5, -0.5, -0.5, 1]


@pytest.mark.parametrize(
    ("heading", "speed_m_s"),
    [("Speed (km/h)", 1.0), ("speedKmh", 1.0), ("velocity_mph", 1.609344), ("v [m/s]", 3.6)],
)
def test_a_speed_with_a_stated_unit_is_converted(saved, heading, speed_m_s):
    route = read_route(saved(f"x,y,{heading}\n0,0,3.6\n1,0,3.6\n"))
    assert route.speeds_m_s == pytest.approx([speed_m_s] * 2)


@pytest.mark.parametrize(
    "heading", ["velocity", "v", "Vel", "maxSpeed", "speed (knots)", "speed %", "sped", "km/h"]
)
def test_a_doubtful_speed_is_neither_ignored_nor_guessed(saved, heading):
    with pytest.raises(InputError, match=r"line 1: .* looks like a speed"):
        read_route(saved(f"x,y,{heading}\n0,0,3.6\n1,0,3.6\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "two different points, and this has none"),
        ("x,y\n1,2\n1,2\n", "only the one on line 2"),
        ("0,0\n1,1\n", "line 1: .* needs a header"),
        ("Title\nlat,lon\n46,15\n47,15\n", "line 2: 'lat,lon' has no column x, y"),
        ("x_mm,y_mm\n0,0\n1,1\n", r"no column x, y.*x \(m\)"),
        ("x,y\nmm,mm\n0,0\n1,1\n", "'x mm,y mm' has no column x, y"),
        ("x,y,X\n0,0,0\n1,1,1\n", "several columns are named x"),
        ("x,y,speed,speed_kmh\n0,0,1,1\n1,1,1,1\n", "each look like a speed"),
        ("x,y\n\n# note\n0,0\n1,nan\n", "line 5: 'y' is 'nan'"),
        ("x,y,speed\n0,0,inf\n1,1,1\n", "line 2: 'speed' is 'inf'"),
        ("x,y,speed\n0,0,1\n1,1,####\n", "line 3: 'speed' is '####'"),
        ("x,y\n0,0\n#N/A,#N/A\n1,1\n", "line 3: 'x' is '#N/A'"),
        ("x,y\n0,0\n1\n", "line 3: 'y' is empty"),
        ("x,y\n0,0\n1e300,0\n", "line 3: the point is over"),
        ("x,y\n0,5,1,5\n2,5,3,5\n", "line 2: .*decimal commas"),
        ('x,y\n0,0\n"1,500",0\n', "line 3: .*decimals or thousands"),
        ("x;y\n0,5;0\n1.500;0\n", "line 2: .*one on line 3 has a point"),
        ('x,y,note\n0,0,\n1,1,"gate\n2,2,\n', "line 3: a quoted cell is broken"),
        (b"x,y\n\x89PNG\0\0", "line 2: is binary"),
        ("x,y\n" + "1" * 30_000, "line 2: is over the limit of 20,000 characters"),
        ("x,y" + ",a" * 500 + "\n0,0\n", "limit of 500 columns"),
        ("x,y\n" + "\n" * table.MAX_LINES, "limit of 5,000,000 lines"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause_and_place(saved, content, message):
    with pytest.raises(InputError, match=rf"input\.csv.*{message}"):
        read_route(saved(content))


def test_a_long_file_that_turns_untidy_keeps_its_points_and_line_numbers(saved):
    count = 2 * table.BLOCK_LINES + 7
    text = "x;y\n" + "".join(f"{index}.5;0\n" for index in range(count)) + "\n# turn\n"
    route = read_route(saved(text + '"-1";0\n'))
    assert route.points_m[:, 0].tolist() == [index + 0.5 for index in range(count)] + [-1]
    with pytest.raises(InputError, match=f"line {count + 4}: .*one on line 2 has a point"):
        read_route(saved(text + "1,500;0\n"))


def test_a_missing_file_a_folder_and_a_huge_file_are_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(table.MAX_BYTES + 1)
    for name, message in [("absent", "No such file"), (".", "directory"), ("huge.csv", "500 MB")]:
        with pytest.raises(InputError, match=message):
            read_route(tmp_path / name)


@given(body=st.text(alphabet='01.,;"#-e \t\r\nxm', max_size=40), separator=st.sampled_from(",; \t"))
def test_any_text_gives_finite_points_or_a_refusal(tmp_path_factory, body, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(f"x{separator}y\n2{separator}3\n{body}")
    try:
        outcome = np.isfinite(read_route(path).points_m).all()
    except InputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


def test_real_routes(field_data):
    rows = read_route(field_data / "routes/hillside_rows.csv")
    assert rows.length_m == pytest.approx(90.8, abs=0.05)
    assert rows.points_m[0].tolist() == [564075.5, 146869.5]
    assert len(read_route(field_data / "routes/hillside_over_the_bank.csv").points_m) == 2
    with pytest.raises(InputError, match="'velocity' looks like a speed"):
        read_route(field_data / "routes/autoware_mini_erm.csv")
