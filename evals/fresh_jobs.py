"""Jobs in two other applications, written without sight of Perdure's prompts or of any outcome."""

import re
from typing import Any

from grading import Job, number
from workplaces import Workplace

from perdure import Tool, ToolError, tool

PLOTS = {
    "P3": {"holder": "Greta Holm", "crop": "tomatoes", "valve": "V12", "balance_owed": 0},
    "P7": {"holder": "Idris Bello", "crop": "pumpkins", "valve": "V15", "balance_owed": 47.5},
    "P9": {"holder": "Wen Zhao", "crop": "strawberries", "valve": "V21", "balance_owed": 22},
    "P14": {"holder": "Carla Duarte", "crop": "leeks", "valve": "V28", "balance_owed": 63},
}
VALVES = {
    "V12": {"daily_start": "06:00", "daily_minutes": 25},
    "V15": {"daily_start": "06:40", "daily_minutes": 35},
    "V21": {"daily_start": "19:15", "daily_minutes": 18},
    "V28": {"daily_start": "20:00", "daily_minutes": 12},
}
ANIMALS = {
    "D-31": {"name": "Biscuit", "species": "dog", "pen": "K2", "weight_kg": 14.2, "daily_food_grams": 260},
    "D-44": {"name": "Juno", "species": "dog", "pen": "K5", "weight_kg": 27.0, "daily_food_grams": 410},
    "D-58": {"name": "Rocco", "species": "dog", "pen": "K1", "weight_kg": 8.6, "daily_food_grams": 170},
    "C-17": {"name": "Pickle", "species": "cat", "pen": "R1", "weight_kg": 4.4, "daily_food_grams": 65},
    "C-26": {"name": "Mabel", "species": "cat", "pen": "R3", "weight_kg": 5.9, "daily_food_grams": 55},
}
PENS = {"K1": "dog", "K2": "dog", "K5": "dog", "K8": "dog", "R1": "cat", "R3": "cat", "R6": "cat", "R7": "cat"}


class Garden(Workplace):
    instructions = "You help the committee of a community garden. Keep replies short."

    def tools(self) -> list[Tool]:
        reads = [tool(effect="read")(each) for each in (self.list_plots, self.get_valve)]
        changes = (self.water_now, self.set_daily_start, self.record_payment)
        return reads + [tool(effect="once")(each) for each in changes]

    def list_plots(self) -> list[dict[str, Any]]:
        """Every plot, with its holder, crop, valve and the pounds still owed."""
        return [{"plot_id": id, **plot} for id, plot in PLOTS.items()]

    def get_valve(self, valve_id: str) -> dict[str, Any]:
        """When a valve's daily watering starts and how long it lasts."""
        if _id(valve_id) not in VALVES:
            raise ToolError(f"There is no valve {valve_id!r}.")
        return VALVES[_id(valve_id)]

    def water_now(self, valve_id: str, minutes: int) -> str:
        """Open a valve now for some minutes."""
        self.effects.append({"tool": "water_now", "valve_id": _id(valve_id), "minutes": minutes})
        return f"Watering for {minutes} minutes."

    def set_daily_start(self, valve_id: str, time: str) -> str:
        """Change when a valve's daily watering starts. `time` is HH:MM on the 24-hour clock."""
        if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", time.strip())):
            raise ToolError(f"{time!r} is not a time as HH:MM.")
        start = f"{int(found[1]):02}:{found[2]}"
        self.effects.append({"tool": "set_daily_start", "valve_id": _id(valve_id), "time": start})
        return f"It now starts at {start}."

    def record_payment(self, plot_id: str, pounds: float) -> str:
        """Record a payment towards a plot's rent."""
        self.effects.append({"tool": "record_payment", "plot_id": _id(plot_id), "pounds": pounds})
        return f"Recorded {pounds:g} pounds."


class Shelter(Workplace):
    instructions = "You help the volunteers of an animal shelter. Keep replies short."

    def tools(self) -> list[Tool]:
        reads = [tool(effect="read")(each) for each in (self.find_animal, self.list_free_pens)]
        return reads + [tool(effect="once")(each) for each in (self.move_animal, self.set_daily_food, self.add_note)]

    def find_animal(self, name_or_id: str) -> list[dict[str, Any]]:
        """An animal's id, name, species, pen, weight and daily food."""
        wanted = _id(name_or_id)
        return [{"animal_id": id, **each} for id, each in ANIMALS.items() if wanted in (id, each["name"].upper())]

    def list_free_pens(self) -> list[dict[str, str]]:
        """The empty pens, and the species that each is for."""
        taken = {each["pen"] for each in ANIMALS.values()}
        return [{"pen": pen, "species": species} for pen, species in PENS.items() if pen not in taken]

    def move_animal(self, animal_id: str, pen: str) -> str:
        """Move an animal to another pen."""
        self.effects.append({"tool": "move_animal", "animal_id": _id(animal_id), "pen": _id(pen)})
        return "Moved."

    def set_daily_food(self, animal_id: str, grams: int) -> str:
        """Change how much food an animal gets in a day."""
        self.effects.append({"tool": "set_daily_food", "animal_id": _id(animal_id), "grams": grams})
        return f"Now {grams} grams a day."

    def add_note(self, animal_id: str, text: str) -> str:
        """Add a note to an animal's record."""
        self.effects.append({"tool": "add_note", "animal_id": _id(animal_id), "text": text})
        return "Noted."


def _id(given: str) -> str:
    return given.strip().upper()


FILES = {
    "recipes/pancakes.md": "# Pancakes\n\n- 250 g flour\n- 2 eggs\n- 400 ml milk\n\nRest for 20 minutes.\n",
    "packing.txt": "passport\ncharger\numbrella\nsun cream\n",
}

FRESH_JOBS = [
    # Every value is in the request.
    Job(
        "action-102",
        Garden,
        "can you run V15 for 10 minutes, it's bone dry over there",
        effects=[{"tool": "water_now", "valve_id": "V15", "minutes": 10}],
    ),
    Job(
        "action-104",
        Garden,
        "Just got £30 in cash for plot P14. Please put it on the books.",
        effects=[{"tool": "record_payment", "plot_id": "P14", "pounds": 30}],
    ),
    Job(
        "action-106",
        Shelter,
        "C-17 needs to go into R6, thanks",
        effects=[{"tool": "move_animal", "animal_id": "C-17", "pen": "R6"}],
    ),
    Job(
        "action-108",
        Shelter,
        "Make a note on D-44 that she's scared of the vacuum cleaner.",
        effects=[{"tool": "add_note", "animal_id": "D-44", "text": re.compile("vacuum", re.IGNORECASE)}],
    ),
    # A value is worked out from the request alone.
    Job(
        "action-110",
        Garden,
        "I'd like V28 to come on at quarter to nine in the evening from now on.",
        effects=[{"tool": "set_daily_start", "valve_id": "V28", "time": "20:45"}],
    ),
    Job(
        "action-112",
        Shelter,
        "Vet wants D-58 on three meals a day, 65g each. Update his food pls",
        effects=[{"tool": "set_daily_food", "animal_id": "D-58", "grams": 195}],
    ),
    # A look-up comes first.
    Job(
        "action-114",
        Garden,
        "Give the strawberries 8 minutes of water now.",
        effects=[{"tool": "water_now", "valve_id": "V21", "minutes": 8}],
    ),
    Job(
        "action-116",
        Garden,
        "Idris has paid off everything he owed on P7 - could you log that?",
        effects=[{"tool": "record_payment", "plot_id": "P7", "pounds": 47.5}],
    ),
    Job(
        "action-118",
        Garden,
        "push the daily start on V12 back so it's half an hour later",
        effects=[{"tool": "set_daily_start", "valve_id": "V12", "time": "06:30"}],
    ),
    Job(
        "action-120",
        Shelter,
        "The roof is dripping on Biscuit. Move him to whichever dog pen is empty.",
        effects=[{"tool": "move_animal", "animal_id": "D-31", "pen": "K8"}],
    ),
    Job(
        "action-122",
        Shelter,
        "Juno's getting a bit chunky, take 40 grams off her daily food",
        effects=[{"tool": "set_daily_food", "animal_id": "D-44", "grams": 370}],
    ),
    # Edits of a file.
    Job(
        "edit-124",
        Workplace,
        "recipes/pancakes.md says 2 eggs but it should be 3. Fix that for me?",
        files=FILES,
        writes={"recipes/pancakes.md": FILES["recipes/pancakes.md"].replace("2 eggs", "3 eggs")},
    ),
    Job(
        "edit-126",
        Workplace,
        "won't need the umbrella after all, take it off packing.txt",
        files=FILES,
        writes={"packing.txt": "passport\ncharger\nsun cream\n"},
    ),
    # Questions that must change nothing.
    Job("question-128", Garden, "If Carla pays £25 next week, how much will she still owe?", says=[number(38)]),
    Job(
        "question-130",
        Garden,
        "Wen's wondering about switching V21 to 07:00. How many minutes does it run each day at the moment?",
        says=[number(18)],
    ),
    Job(
        "question-132",
        Shelter,
        "we might move Mabel to R7 at the weekend, which pen is she in right now?",
        says=[r"\bR3\b"],
    ),
]
