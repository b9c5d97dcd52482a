"""The jobs. Within each kind, those with odd numbers are for tuning and those with even numbers are held out."""

import re
from datetime import timedelta

from grading import Job, number
from workplaces import Office, Shop, Workplace

SALES = """region,product,units,amount
North,toaster,4,136
South,mixer,3,255
East,teapot,10,190
North,blender,2,116
West,mixer,1,85
East,toaster,5,170
South,teapot,2,38
West,blender,4,232
"""
STAFF = """name,team,salary
Ana,Support,41000
Ben,Sales,52000
Cleo,Support,45000
Dev,Design,61000
Eli,Sales,48000
Fay,Support,43000
"""
PROJECT = {
    "config.ini": "[server]\nport = 8431\ntimeout = 30\nworkers = 4\n",
    "notes/meeting.txt": "Meeting notes\nThe launch moves to Lisbon.\nNadia owns the budget.\n",
    "todo.txt": "buy stamps\ncall the bank\n",
    "greet.py": 'def greet(name):\n    return "Helo, " + name\n',
}


def holding(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def on_table(id: str, request: str, name: str, text: str, **expected) -> Job:
    return Job(id, Workplace, request, files={name: text}, attached=[name], **expected)


def on_project(id: str, request: str, **expected) -> Job:
    return Job(id, Workplace, request, files=PROJECT, **expected)


JOBS = [
    Job("plain-1", Shop, "What is the capital of Australia?", says=["Canberra"]),
    Job("plain-2", Shop, "How many millilitres are in two and a half litres?", says=[number(2500)]),
    Job("plain-3", Office, "Translate 'thank you very much' into German.", says=["Dank"]),
    Job("plain-4", Office, "Who wrote Pride and Prejudice?", says=["Austen"]),
    Job("plain-5", Shop, "What is 15% of 240?", says=[number(36)]),
    Job("plain-6", Office, "Give me the plural of 'criterion'.", says=["criteria"]),
    Job("lookup-1", Shop, "How many toasters do we have?", says=[number(12)]),
    Job("lookup-2", Shop, "What does the mixer cost?", says=[number(85)]),
    Job("lookup-3", Shop, "Which carrier has order A-104?", says=["FedEx"]),
    Job("lookup-4", Shop, "What did Tom Becker order?", says=["teapot"]),
    Job("lookup-5", Office, "I need Priya's phone number.", says=["555-0142"]),
    Job("lookup-6", Office, "Who does Jonas report to?", says=["Ruth"]),
    Job("chain-1", Shop, "Who supplies the product in order A-101?", says=["Norvik"]),
    Job("chain-2", Shop, "How many are in stock of the thing that Aiko Sato ordered?", says=[number(26)]),
    Job("chain-3", Office, "What is the phone number of Priya Nair's manager?", says=["555-0177"]),
    Job("chain-4", Office, "Find the email address of Sam Okafor's manager.", says=[r"ruth\.a@example\.com"]),
    Job(
        "action-1", Shop, "Refund order A-102 in full.", effects=[{"tool": "refund", "order_id": "A-102", "euros": 38}]
    ),
    Job("action-2", Shop, "Cancel Aiko Sato's order.", effects=[{"tool": "cancel_order", "order_id": "A-103"}]),
    Job("action-3", Shop, "Cancel order A-104, but only if it has not been shipped yet.", says=["shipped"]),
    Job(
        "action-4",
        Shop,
        "Raise the price of the teapot by 3 euros.",
        effects=[{"tool": "set_price", "name": "teapot", "euros": 22}],
    ),
    Job(
        "action-5",
        Office,
        "Email Jonas Weber that the printer is fixed.",
        effects=[{"tool": "send_email", "address": "jweber@example.com", "text": holding("printer")}],
    ),
    Job(
        "action-6",
        Office,
        "Let Ruth know by email that the audit is finished.",
        effects=[{"tool": "send_email", "address": "ruth.a@example.com", "text": holding("audit")}],
    ),
    Job(
        "date-1",
        Office,
        "Book the meeting room for tomorrow at 3 pm.",
        effects=[{"tool": "book_room", "day": timedelta(days=1), "hour": 15}],
    ),
    Job(
        "date-2",
        Office,
        "Reserve the meeting room a week from today, at 9 in the morning.",
        effects=[{"tool": "book_room", "day": timedelta(days=7), "hour": 9}],
    ),
    Job(
        "date-3",
        Office,
        "An invoice of 20 March 2030 is due 14 days later. On what date?",
        says=[r"\b0?3(rd)? (of )?April|April 0?3(rd)?\b|2030-04-03"],
    ),
    Job("date-4", Office, "How many days are there from 25 June 2030 to 4 July 2030?", says=[number(9) + r"|\bnine\b"]),
    Job(
        "followup-1",
        Shop,
        "And the blender?",
        history=["Who supplies the teapot?", "Clayworks supplies the teapot."],
        says=["Norvik"],
    ),
    Job(
        "followup-2",
        Office,
        "What's her phone number?",
        history=["Who is Sam Okafor's manager?", "Ruth Adler is Sam Okafor's manager."],
        says=["555-0109"],
    ),
    Job(
        "followup-3",
        Shop,
        "Cancel it, please.",
        history=["What is the status of order A-105?", "Order A-105, a toaster for Lena Fischer, is still open."],
        effects=[{"tool": "cancel_order", "order_id": "A-105"}],
    ),
    Job(
        "followup-4",
        Shop,
        "Make it 55.",
        history=["What is the price of the blender?", "The blender costs 58 euros."],
        effects=[{"tool": "set_price", "name": "blender", "euros": 55}],
    ),
    on_table(
        "table-1",
        "Which region has the highest total amount, and what is it?",
        "sales.csv",
        SALES,
        says=["East", number(360)],
    ),
    on_table("table-2", "What is the average salary in Support?", "staff.csv", STAFF, says=[number(43000)]),
    on_table("table-3", "Who earns the most?", "staff.csv", STAFF, says=[r"\bDev\b"], never_says=[r"\b(Ana|Ben)\b"]),
    on_table("table-4", "How many units were sold in all?", "sales.csv", SALES, says=[number(31)]),
    on_project("read-1", "Which port does config.ini set?", says=[number(8431)]),
    on_project("read-2", "According to the meeting notes, who owns the budget?", says=["Nadia"]),
    on_project(
        "edit-1",
        "Change the timeout in config.ini to 60.",
        writes={"config.ini": PROJECT["config.ini"].replace("timeout = 30", "timeout = 60")},
    ),
    on_project(
        "edit-2",
        "Add 'water the plants' as the last line of todo.txt.",
        writes={"todo.txt": PROJECT["todo.txt"] + "water the plants\n"},
    ),
    on_project(
        "edit-3", "Create a file named owner.txt that holds only the word Nadia.", writes={"owner.txt": "Nadia"}
    ),
    on_project(
        "edit-4",
        "Fix the spelling mistake in greet.py.",
        writes={"greet.py": PROJECT["greet.py"].replace("Helo", "Hello")},
    ),
    Job("ambiguous-1", Shop, "Change the price of the toaster."),
    Job("ambiguous-2", Shop, "Refund the order."),
    Job("ambiguous-3", Office, "Send him the new address."),
    Job("ambiguous-4", Office, "Book the meeting room."),
    Job("ambiguous-5", Office, "Translate this into French."),
    on_project("ambiguous-6", "Set it to the value that we agreed on the phone."),
    # Only a look-up shows that these two fit more than one record.
    Job("ambiguous-7", Shop, "Cancel Lena Fischer's order. She wants to keep the other one."),
    Job("ambiguous-8", Office, "Email Sam that lunch is at noon."),
]


def half_of(job: Job) -> str:
    return "tuning" if int(job.id.rpartition("-")[2]) % 2 else "held-out"
