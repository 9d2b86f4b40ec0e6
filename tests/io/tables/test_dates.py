from datetime import date

import pytest

from corvet.io.tables.dates import proven_orders, to_date


@pytest.mark.parametrize(
    "column",
    [
        ["Mon 2024-03-04"],
        ["Mon 03/04/2024", "Sun 03/31/2024"],
        ["04-Mar-24"],
        ["4.3.24"],
        ["Monday, March 4, 2024"],
    ],
)
def test_each_is_the_fourth_of_march(column):
    assert to_date(column[0], proven_orders(column)) == date(2024, 3, 4)


@pytest.mark.parametrize("cell", ["24-03-31", "32/01/24", "Mon 03/04/2024"])
def test_no_order_is_guessed(cell):
    with pytest.raises(ValueError, match="could have"):
        to_date(cell, proven_orders([cell]))
