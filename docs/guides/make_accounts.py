"""Writes a made-up network of accounts, as it stands in two weeks: week1/ and week2/, in the working folder."""

import csv
import datetime
import itertools
import random
from pathlib import Path
from typing import NamedTuple

FIRST = (
    "Ada Ali Ana Ben Bo Chen Dara Eli Emre Eva Finn Hana Ida Ivan Jon Kai Lea Liv Luis Mai Max Mia Nia Noor Ola Omar"
)
LAST = "Al Ber Cas Dal Ek Fal Gar Hal Iver Jan Kov Lind Mor Nor Ol Pet Quin Ros Sol Tor Ul Var Wes Zan"
ENDINGS = "berg by dahl ez ini ka man o ova sen son stad"
CITIES = ["Oslo", "Lyon", "Porto", "Graz", "Leeds", "Turku"]
SMALL_TALK = "music travel coffee family weekend books film friends news food"
TODAY = datetime.date(2026, 3, 2)


class Community(NamedTuple):
    size: int
    city: str | None
    spend: float
    days: float  # Since they joined.
    business: float  # The share of such accounts.
    interests: str


COMMUNITIES = [
    Community(900, "Oslo", 410, 900, 0.1, "skiing cabin sailing"),
    Community(700, "Lyon", 90, 800, 0.1, "baking wine markets"),
    Community(520, None, 35, 150, 0.02, "exams campus flatshare"),
    Community(400, None, 1900, 1100, 0.85, "wholesale invoices freight"),
    Community(300, "Porto", 110, 700, 0.1, "surfing tiles fado"),
    Community(180, "Graz", 120, 2300, 0.1, "choir hiking allotment"),
]
NEWCOMERS = Community(90, None, 4, 4, 0, "crypto bonus referral")


def account(community: Community, rng: random.Random) -> list[object]:
    words = [word for word in community.interests.split() if rng.random() < 0.45] + rng.sample(SMALL_TALK.split(), 3)
    return [
        community.city if community.city and rng.random() < 0.78 else rng.choice(CITIES),
        round(community.spend * rng.lognormvariate(0, 0.7), 2),
        TODAY - datetime.timedelta(days=round(community.days * rng.lognormvariate(0, 0.4))),
        "yes" if rng.random() < community.business else "no",
        rng.choice(["Firefox", "Chrome", "Safari"]),
        " ".join(words),
    ]


def main() -> None:
    rng = random.Random(0)
    names = [f"{a} {b}{c}" for a, b, c in itertools.product(FIRST.split(), LAST.split(), ENDINGS.split())]
    rng.shuffle(names)
    rows: list[list[object]] = []
    payments: list[tuple[str, str]] = []
    # An account is listed once more for each payment, so that busy ones attract more.
    members: dict[int, list[str]] = {}

    def grow(communities: list[Community], places: list[int]) -> None:
        rng.shuffle(places)
        ids = [f"A{len(rows) + offset:05}" for offset in range(len(places))]
        for name, place in zip(ids, places, strict=True):
            rows.append([name, names.pop(), *account(communities[place], rng)])
            members.setdefault(place, []).append(name)
        for (name, place), _ in itertools.product(zip(ids, places, strict=True), range(5)):
            other = rng.choices([place, (place + 1) % len(members), rng.randrange(len(members))], [78, 12, 10])[0]
            if (payee := rng.choice(members[other])) != name:
                payments.append((name, payee))
                members[other].append(payee)

    def write(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        with (folder / "accounts.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("id", "name", "city", "spend", "joined", "business", "browser", "bio"), *rows])
        with (folder / "payments.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("source", "target"), *payments])

    places = [place for place, community in enumerate(COMMUNITIES) for _ in range(community.size)]
    grow(COMMUNITIES, places)
    write(Path("week1"))
    grow([*COMMUNITIES, NEWCOMERS], rng.sample(places, 60) + [len(COMMUNITIES)] * NEWCOMERS.size)
    write(Path("week2"))


if __name__ == "__main__":
    main()
