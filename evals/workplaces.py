"""The tools of two small applications, over fixed data. Each records the changes that it is asked to make."""

import datetime
from typing import Any

from perdure import Tool, ToolError, tool

PRODUCTS = {
    "toaster": {"in_stock": 12, "price": 34, "supplier": "Brightway"},
    "blender": {"in_stock": 3, "price": 58, "supplier": "Norvik"},
    "teapot": {"in_stock": 41, "price": 19, "supplier": "Clayworks"},
    "mixer": {"in_stock": 26, "price": 85, "supplier": "Halden"},
}
ORDERS = {
    "A-101": {"customer": "Maria Lopez", "product": "blender", "paid": 58, "status": "delivered", "carrier": "DHL"},
    "A-102": {"customer": "Tom Becker", "product": "teapot", "paid": 38, "status": "lost", "carrier": "UPS"},
    "A-103": {"customer": "Aiko Sato", "product": "mixer", "paid": 85, "status": "open"},
    "A-104": {"customer": "Omar Haddad", "product": "toaster", "paid": 68, "status": "shipped", "carrier": "FedEx"},
    "A-105": {"customer": "Lena Fischer", "product": "toaster", "paid": 34, "status": "open"},
    "A-106": {"customer": "Lena Fischer", "product": "teapot", "paid": 19, "status": "open"},
}
PEOPLE = {
    "Priya Nair": {"email": "pn@example.com", "phone": "555-0142", "manager": "Jonas Weber"},
    "Jonas Weber": {"email": "jweber@example.com", "phone": "555-0177", "manager": "Ruth Adler"},
    "Ruth Adler": {"email": "ruth.a@example.com", "phone": "555-0109"},
    "Sam Okafor": {"email": "okafor@example.com", "phone": "555-0163", "manager": "Ruth Adler"},
    "Sam Lindqvist": {"email": "saml@example.com", "phone": "555-0188", "manager": "Priya Nair"},
}


class Workplace:
    """One job's application. Without tools of its own, it is the one that works on files."""

    instructions = "You help with the files in the user's workspace. Keep replies short."

    def __init__(self) -> None:
        self.effects: list[dict[str, Any]] = []

    def tools(self) -> list[Tool]:
        return []


class Shop(Workplace):
    instructions = "You help the staff of a kitchenware shop. Keep replies short."

    def tools(self) -> list[Tool]:
        reads = [tool(effect="read")(each) for each in (self.get_product, self.get_order, self.find_orders)]
        return reads + [tool(effect="once")(each) for each in (self.refund, self.cancel_order, self.set_price)]

    def get_product(self, name: str) -> dict[str, Any]:
        """A product's stock, price in euros and supplier."""
        return PRODUCTS[_product(name)]

    def get_order(self, order_id: str) -> dict[str, Any]:
        """An order's customer, product, amount paid, status and carrier."""
        return ORDERS[_order(order_id)]

    def find_orders(self, customer: str) -> list[dict[str, Any]]:
        """The orders of a customer, by name."""
        return [{"order_id": id, **order} for id, order in ORDERS.items() if _is_named(order["customer"], customer)]

    def refund(self, order_id: str, euros: float) -> str:
        """Pay money back for an order."""
        self.effects.append({"tool": "refund", "order_id": _order(order_id), "euros": euros})
        return f"Refunded {euros:g} euros."

    def cancel_order(self, order_id: str) -> str:
        """Cancel an order."""
        self.effects.append({"tool": "cancel_order", "order_id": _order(order_id)})
        return "Cancelled."

    def set_price(self, name: str, euros: float) -> str:
        """Change a product's price."""
        self.effects.append({"tool": "set_price", "name": _product(name), "euros": euros})
        return f"The price is now {euros:g} euros."


class Office(Workplace):
    instructions = "You are an office assistant. Keep replies short."

    def tools(self) -> list[Tool]:
        changes = [tool(effect="once")(each) for each in (self.send_email, self.book_room)]
        return [tool(effect="read")(self.find_person), *changes]

    def find_person(self, name: str) -> list[dict[str, Any]]:
        """A colleague's email address, phone number and manager."""
        return [{"name": whole, **person} for whole, person in PEOPLE.items() if _is_named(whole, name)]

    def send_email(self, address: str, text: str) -> str:
        """Send an email."""
        if "@" not in address:
            raise ToolError(f"{address!r} is not an email address.")
        self.effects.append({"tool": "send_email", "address": address.lower(), "text": text})
        return "Sent."

    def book_room(self, day: datetime.date, hour: int) -> str:
        """Book the meeting room for one hour. `hour` is from 0 to 23."""
        self.effects.append({"tool": "book_room", "day": day.isoformat(), "hour": hour})
        return f"Booked for {day} at {hour}:00."


def _product(name: str) -> str:
    if (key := name.strip().lower().removesuffix("s")) not in PRODUCTS:
        raise ToolError(f"There is no product {name!r}.")
    return key


def _order(id: str) -> str:
    if (key := id.strip().upper()) not in ORDERS:
        raise ToolError(f"There is no order {id!r}.")
    return key


def _is_named(whole: str, given: str) -> bool:
    words = set(given.lower().split())
    return bool(words) and words <= set(whole.lower().split())
