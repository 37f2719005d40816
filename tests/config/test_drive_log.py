import math

import numpy as np
import pytest

from config.drive_log import read_drive
from config.errors import InputError

WRONG_UNITS = [
    (slice(0, 1), 1000, "looks like ms"),
    (slice(1, 4), 1 / 9.81, "looks like g"),
    (slice(1, 4), 100, "gravity alone is 9.8"),
    (slice(4, 7), 180 / math.pi, "looks like °/s"),
]


def circling():
    """Five seconds of a tight, rough turn."""
    rows = np.tile([0, 0, 1.2, 9.8, 0, 0, 1.0, 1.2], (500, 1))
    rows[:, 1:7] += np.random.default_rng(1).normal(0, 0.5, (500, 6))
    rows[:, 0] = 1.7e9 + np.arange(500) / 100
    return rows


def as_csv(rows):
    lines = [",".join(map(repr, row)) + ",unreadable\n" for row in rows.tolist()]
    return "t,ax,ay,az,gx,gy,gz,speed,ref_roll\n" + "".join(lines)


def as_rows(drive):
    return np.column_stack([drive.t_s, drive.accel_m_s2, drive.gyro_rad_s, drive.speed_m_s])


def test_a_drive_is_read_exactly_and_its_reference_is_not(saved):
    assert np.array_equal(as_rows(read_drive(saved(as_csv(circling())))), circling())


@pytest.mark.parametrize(("columns", "factor", "message"), WRONG_UNITS)
def test_other_units_are_named(saved, columns, factor, message):
    rows = circling()
    rows[:, columns] *= factor
    with pytest.raises(InputError, match=message):
        read_drive(saved(as_csv(rows)))


def test_time_must_increase(saved):
    rows = circling()
    rows[10, 0] = rows[9, 0]
    with pytest.raises(InputError, match=r"line 12: .*time must increase"):
        read_drive(saved(as_csv(rows)))


def test_a_missing_column_or_another_unit_in_the_header_is_named(saved):
    for heading in ("rate", "gz (deg/s)"):
        with pytest.raises(InputError, match=r"has no column gz\..*gz \(rad/s\)"):
            read_drive(saved(as_csv(circling()).replace("gz", heading)))


def test_one_row_is_no_drive(saved):
    with pytest.raises(InputError, match="two rows or more"):
        read_drive(saved(as_csv(circling()[:1])))


@pytest.mark.parametrize("name", ["comma2k19_example1.csv", "rtkexp_hill.csv"])
def test_real_drives_are_read_and_refused_in_other_units(field_data, saved, name):
    path = field_data / "drives" / name
    rows = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(8))
    assert np.array_equal(as_rows(read_drive(path)), rows)
    for columns, factor, message in WRONG_UNITS:
        wrong = rows.copy()
        wrong[:, columns] *= factor
        with pytest.raises(InputError, match=message):
            read_drive(saved(as_csv(wrong)))
