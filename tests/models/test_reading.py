import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogline_models.reading import grade_of, level_of, range_of


@pytest.mark.parametrize(
    ("visibility_m", "grade", "level", "span"),
    [
        (49, 1, "poor", "0-50 m"),
        (50, 2, "poor", "50-100 m"),
        (199, 3, "poor", "100-200 m"),
        (200, 4, "moderate", "200-500 m"),
        (999, 5, "moderate", "500-1000 m"),
        (1000, 6, "good", "1000+ m"),
    ],
)
def test_a_cut_belongs_to_the_clearer_side(visibility_m, grade, level, span):
    assert (grade_of(visibility_m), level_of(visibility_m), range_of(grade)) == (grade, level, span)


@settings(derandomize=True)
@given(st.floats(0, 1e5))
def test_levels_nest_in_grades(visibility_m):
    assert level_of(visibility_m) == (["poor"] * 3 + ["moderate"] * 2 + ["good"])[grade_of(visibility_m) - 1]
