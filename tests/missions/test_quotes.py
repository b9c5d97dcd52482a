import pytest

from perdure.domain.missions.quotes import gives_a_value


@pytest.mark.parametrize(
    ("quote", "said", "gives"),
    [
        ("A-102", "Refund order A-102", True),
        ("a102", "Refund order A-102", True),
        ("Bo's last order", "Refund what Bo bought last", True),
        (1500, "Refund 1,500 euros", True),
        ("65", "Give him 65g", True),
        ("65", "Give him 650g", False),
        ("A", "Refund A", True),
        ("田中", "田中さんの注文を返金して", True),
        (None, "Refund order A-102", False),
        ("null", "Refund order A-102", False),
        ("", "Refund order A-102", False),
        ("ORD123456", "Refund Bo", False),
        (45.99, "Refund order A-102", False),
        ("it", "Refund it", False),
        ("the order", "Refund the order", False),
        ("the latest order", "Refund the order", False),
        ("the latest order", "Refund the latest order", True),
    ],
)
def test_a_quote_gives_a_value_only_if_the_user_said_it_and_it_names_something(quote, said, gives):
    assert gives_a_value(quote, said, "refund order_id", follows_up=False) is gives


@pytest.mark.parametrize(("quote", "gives"), [("it", True), ("the order", True), (None, False), ("B-7", False)])
def test_after_earlier_turns_it_is_enough_to_point(quote, gives):
    assert gives_a_value(quote, "Where is order A-1? Refund it", "refund order_id", follows_up=True) is gives
