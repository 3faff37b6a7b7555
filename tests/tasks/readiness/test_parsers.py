from contextlib import suppress

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from phytoflow.store.errors import InputError
from phytoflow.tasks.readiness.dates import date_in_name, parse_dates
from phytoflow.tasks.readiness.names import fields_by_pattern

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
moments = st.datetimes(pd.Timestamp("2001").to_pydatetime(), pd.Timestamp("2040").to_pydatetime())


@seeded
@given(
    moments,
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%d %b %Y"]),
)
def test_a_date_is_read_right_or_refused(moment, layout):
    with suppress(InputError):
        assert (
            parse_dates(pd.Series([moment.strftime(layout)]), None, "t")[0].date() == moment.date()
        )


@seeded
@given(moments, st.sampled_from(["%Y-%m-%d_%H-%M-%S", "%Y%m%d_%H%M%S", "%Y-%m-%dT%H.%M.%S"]))
def test_times_in_names(moment, layout):
    assert date_in_name(f"cam2_{moment.strftime(layout)}_x.jpg") == moment.replace(microsecond=0)


@seeded
@given(st.text("ab1_-*{}/.(\\[", max_size=14), st.text("ab1_-/.(", min_size=1, max_size=20))
def test_a_pattern_gives_parts_of_the_name_or_a_clear_error(pattern, name):
    with suppress(InputError):
        assert all(part in name for part in fields_by_pattern([name], "{a}" + pattern).iloc[0])
