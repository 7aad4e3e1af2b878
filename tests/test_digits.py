"""Numbers are spelled as Python spells them."""

import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st

from postcrunch.text.digits import as_text

BORDERS = [10**power + step for power in range(19) for step in (-1, 0, 1)]


@given(st.lists(st.integers(0, 2**63 - 1)) | st.lists(st.none() | st.integers(-(2**63), 2**63 - 1)))
@example([*BORDERS, 2**63 - 1, *range(9_999, 10**8, 10_000), *range(0, 10**8, 10_000)])
def test_as_text(numbers):
    spelled = as_text(pa.array([7, *numbers], pa.int64())[1:])
    assert spelled.to_pylist() == [None if x is None else str(x) for x in numbers]
