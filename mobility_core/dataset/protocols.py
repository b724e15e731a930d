"""Which rows take part, and which of them are held out.

A protocol is written in SQL. Its `filters` select rows from the table `located`. Its `unit` then
numbers the remaining check-ins or trajectories. The `test` and `validation` conditions can use:

position  the number of the row's unit among its person's, from 0
length    how many units that person has
draw      a seeded random number in [0, 1) for the person
n_people  the number of people
"""

from dataclasses import dataclass, replace
from enum import IntEnum

LOCAL_TIME_S = "(time_s + 60 * utc_offset_min::INT)"  # SQL: the clock where a row is, in seconds


class Part(IntEnum):
    """A transition belongs to the part of the check-in at which it arrives."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class Protocol:
    summary: str
    test: str
    validation: str
    unit: str = "row_number() OVER ()"  # check-ins, or else trajectories
    filters: tuple[tuple[str, str], ...] = ()  # what each step removes, and the query for the rest
    collective_validation: str | None = None  # for the transitions view, where it differs
    elapsed_known: bool = False
    cleaned: bool = True  # whether files are read with duplicates and impossible jumps removed
    grid: tuple[int, int] | None = None  # unless cells are chosen otherwise
    by_place: bool = False  # whether the cells are the file's own places
    learns_validation: bool = True  # whether a model may learn from those rows, once it is tuned

    @property
    def learned(self) -> tuple[Part, ...]:
        """The parts that a model's counts and weights may come from."""
        return (Part.TRAIN, Part.VALIDATION) if self.learns_validation else (Part.TRAIN,)

    def at_random(self, units: str) -> "Protocol":
        """With no histories to cut, whole people, origins or trips are held out."""
        if self.test == "false":
            return replace(self, validation="draw >= 0.8", collective_validation=None)
        summary = f"A random 20% of the {units} are held out."
        return replace(self, summary=summary, test="draw >= 0.8", validation="draw >= 0.64")


FEWEST_REGIONS = 5  # to hold out whole ones; with fewer, zones are held out

# The MSSRM paper's filters, with the steps that it omits recovered from its Table 1.
_MSSRM_FILTERS = (
    (
        "person with under 50 check-ins",
        "FROM located QUALIFY count(*) OVER (PARTITION BY person) >= 50",
    ),
    (
        "rarely visited cell",
        """FROM located QUALIFY count(*) OVER (PARTITION BY key) > 10
                             OR count(*) OVER (PARTITION BY key, person) > 1""",
    ),
    (
        "within 10 minutes of the check-in before",
        """FROM located WINDOW earlier AS (PARTITION BY person ORDER BY row)
           QUALIFY coalesce(time_s - lag(time_s) OVER earlier > 600, true)""",
    ),
    (
        "trajectory of under 5 check-ins",
        """WITH cut AS (
               SELECT * REPLACE (
                   coalesce(time_s - lag(time_s) OVER earlier <= 36000, false) AS linked)
               FROM located WINDOW earlier AS (PARTITION BY person ORDER BY row)
           ), numbered AS (
               SELECT *, count_if(NOT linked) OVER (PARTITION BY person ORDER BY row) AS trajectory
               FROM cut
           )
           FROM numbered QUALIFY count(*) OVER (PARTITION BY person, trajectory) >= 5""",
    ),
    (
        "person with under 3 trajectories",
        "FROM located QUALIFY count_if(NOT linked) OVER (PARTITION BY person) >= 3",
    ),
)
# RECAP's recipe (arXiv 2605.05771), which goes by local time throughout.
_VENUE_FILTERS = (
    (
        "venue with under 10 check-ins",
        f"""SELECT *, {LOCAL_TIME_S} AS local_s FROM located
            QUALIFY count(*) OVER (PARTITION BY key) >= 10""",
    ),
    (
        "trajectory of one check-in",
        """WITH cut AS (
               SELECT *, coalesce(local_s - lag(local_s) OVER earlier > 48 * 3600, true) AS opens
               FROM located WINDOW earlier AS (PARTITION BY person ORDER BY local_s, row)
           ), numbered AS (
               SELECT *, count_if(opens) OVER (PARTITION BY person ORDER BY local_s, row) AS journey
               FROM cut
           )
           FROM numbered QUALIFY count(*) OVER (PARTITION BY person, journey) > 1""",
    ),
    (
        "person or venue that the training part lacks",
        """WITH staged AS (
               SELECT *, (row_number() OVER (ORDER BY local_s, row)) / count(*) OVER () AS share,
                      (share > 0.8)::INT + (share > 0.9)::INT AS stage
               FROM located
           ), known AS (
               FROM staged QUALIFY min(stage) OVER (PARTITION BY person) = 0
                               AND min(stage) OVER (PARTITION BY key) = 0
           )
           SELECT * REPLACE (coalesce(lag((journey, stage)) OVER earlier = (journey, stage), false)
                             AS linked)
           FROM known WINDOW earlier AS (PARTITION BY person ORDER BY row)""",
    ),
)
PROTOCOLS = {
    "all": Protocol(
        summary="Nothing is held out for testing.",
        test="false",
        validation="position >= ceil(length * 0.9)",
        # Maps should hold for people in general, so their priors are chosen on other people.
        collective_validation="if(n_people >= 20, draw >= 0.8, position >= ceil(length * 0.8))",
    ),
    "future": Protocol(
        summary="The last 20% of each person's check-ins are held out.",
        test="position >= length * 8 // 10",
        validation="position >= length * 72 // 100",
    ),
    "people": Protocol(
        summary="20% of the people are held out.",
        test="draw >= 0.8",
        validation="draw >= 0.64",
        elapsed_known=True,
    ),
    "mssrm-paper": Protocol(
        summary="Active people's last 20% of trajectories are held out, as in the MSSRM paper.",
        filters=_MSSRM_FILTERS,
        unit="count_if(NOT linked) OVER (ROWS UNBOUNDED PRECEDING)",
        test="position >= length * 8 // 10",
        validation="position >= length * 72 // 100",
        cleaned=False,
        grid=(100, 100),
    ),
    "venues": Protocol(
        summary="Of the check-ins at busy venues, the last 10% in time are held out, as in RECAP.",
        filters=_VENUE_FILTERS,
        test="stage = 2",
        validation="stage = 1",
        cleaned=False,
        by_place=True,
        learns_validation=False,
    ),
}
