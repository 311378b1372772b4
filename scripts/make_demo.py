"""Write the demo's made-up sushi guide: `python scripts/make_demo.py`. The same files every time.

Each diner has a favourite kind of place, a second choice, a kind they avoid, a few favourite dishes, a home
district and a budget. Where they go and the stars they give follow from those and from the place's quality.
"""

import csv
import math
import random
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "src" / "likewise" / "demo"
DINERS = 400
FIRST_DAY, DAYS = date(2024, 1, 1), 730

# The town does not exist: these points lie in the open Pacific.
DISTRICTS = {
    "Harbour": (35.000, -130.000),
    "Old Town": (35.018, -130.012),
    "University": (35.042, -130.030),
    "Market": (35.012, -130.045),
    "Hillside": (35.060, -129.985),
}


@dataclass(frozen=True)
class Kind:
    tags: str
    price: tuple[int, int]
    names: str
    dishes: str
    settings: str


KINDS = [
    Kind(
        "Sushi|Omakase",
        (55, 110),
        "Cedar Counter,Eight Seats,Shizuka,Moon and Tide,Hinoki Room,The Quiet Knife,Kaze Omakase,"
        "First Catch,Sushi Tsuru,Winter Plum",
        "toro,uni,scallop,snapper,mackerel,eel",
        "A hushed chef's counter,A seasonal tasting menu,Aged fish at a chef's counter,A small tasting room",
    ),
    Kind(
        "Sushi|Rolls",
        (20, 38),
        "Dragon Wharf,Red Volcano,Maki Riot,Neon Koi,Firecracker Sushi,Big Wave Rolls,Tiger Maki,"
        "Wasabi Social,Roll Call,Electric Eel,Sunset Maki",
        "spicy tuna,dragon roll,crab,shrimp tempura,eel,salmon",
        "Big rolls and cocktails,A loud room for groups,Torched rolls and a happy hour,Cocktails on a patio",
    ),
    Kind(
        "Sushi|Conveyor Belt",
        (11, 20),
        "Round and Round,Little Train Sushi,Plate Parade,Sushi Carousel,Kuru Kuru Corner,Blue Plate Belt,"
        "Lucky Loop,Orbit Sushi,Penny Nigiri",
        "salmon,tuna,tamago,inari,shrimp tempura,crab",
        "Cheap plates off the belt,A family favourite with a belt,A quick lunch off the belt",
    ),
    Kind(
        "Sushi|Vegan",
        (16, 32),
        "Green Nori,Lotus Root,Moss Garden,Kelp and Kale,Temple Table,Shiso Leaf,Bamboo Shoot,Little Sprout",
        "avocado,shiitake,tofu,aubergine,inari,pickled plum",
        "A plant-based kitchen,Garden vegetables and brown rice,Plant-based temple cooking",
    ),
    Kind(
        "Sushi|Izakaya",
        (26, 48),
        "Paper Lantern,Tanuki Tavern,Night Heron,Charcoal Alley,The Sake Barrel,Owl and Ember,Back Door Yoko,"
        "Smoke and Salt",
        "yakitori,sashimi,mackerel,karaage,gyoza,octopus",
        "Sake and small plates until late,A charcoal grill and a long sake list,A late tavern pouring sake",
    ),
    Kind(
        "Ramen|Noodles",
        (12, 20),
        "Steam Alley Ramen,Broth Works,Noodle Moon,Slurp Station,Iron Pot Ramen,Miso Mountain,Long Noodle",
        "tonkotsu,miso ramen,gyoza,udon,karaage,tofu",
        "Slow broth and fresh noodles,A steamy noodle shop,Big bowls of noodles",
    ),
    Kind(
        "Poke|Takeaway",
        (10, 17),
        "Tide Pool Poke,Bowl Over,Salty Mango,Reef Bowls,Driftwood Poke,Coral Counter,Pier Nine Poke",
        "salmon,spicy tuna,avocado,mango,octopus,tofu",
        "Poke bowls to go,Build your own poke bowl,A takeaway window for poke",
    ),
]

REVIEWS = {
    1: ["The {0} was awful.", "Stale {0}. Never again.", "Not for me, least of all the {0}."],
    2: ["The {0} was bland.", "Not much to the {0}.", "A long wait for so-so {0}."],
    3: ["The {0} was fine.", "Not bad: the {0} more than the {1}.", "All right for {0}."],
    4: ["Good {0} and {1}.", "Would go again for the {0}.", "The {0} was very good."],
    5: ["The best {0} in town.", "Go for the {0} and the {1}.", "Great {0}, great {1}."],
}


@dataclass(frozen=True)
class Place:
    id: str
    name: str
    kind: Kind
    dishes: list[str]
    district: str
    price: int
    quality: float
    fame: float


def make_places(rng: random.Random) -> list[Place]:
    named = [(name, kind) for kind in KINDS for name in kind.names.split(",")]
    rng.shuffle(named)
    places = []
    for number, (name, kind) in enumerate(named, 1):
        quality = rng.gauss(0, 0.35)
        dishes = rng.sample(kind.dishes.split(","), 3)
        district, price = rng.choice(list(DISTRICTS)), rng.randint(*kind.price)
        fame = math.exp(quality + rng.gauss(0, 0.35))
        places.append(Place(f"p{number:02}", name, kind, dishes, district, price, quality, fame))
    return places


def place_row(place: Place, is_open: bool, rng: random.Random) -> dict[str, object]:
    latitude, longitude = (round(centre + rng.gauss(0, 0.004), 4) for centre in DISTRICTS[place.district])
    setting = rng.choice(place.kind.settings.split(","))
    return {
        "place": place.id,
        "name": place.name,
        "tags": place.kind.tags,
        "district": place.district,
        "price": place.price,
        "latitude": latitude,
        "longitude": longitude,
        "open": "yes" if is_open else "no",
        "description": "{}, known for {}, {} and {}.".format(setting, *place.dishes),
    }


def diner_rows(diner: str, places: list[Place], rng: random.Random) -> list[dict[str, object]]:
    favourite, second, avoided = rng.sample(KINDS, 3)
    kinds = {favourite: 1.0, second: 0.5, avoided: -1.1}
    dishes = set(rng.sample(favourite.dishes.split(","), 2))
    home, budget = rng.choice(list(DISTRICTS)), 2 * max(favourite.price[1], second.price[1])
    generosity = rng.gauss(3.1, 0.25)

    def liking(place: Place) -> float:
        return (
            kinds.get(place.kind, -0.2) + 0.3 * len(dishes & set(place.dishes)) - (place.price > budget) / 2
        )

    def pull(place: Place) -> float:
        return place.fame * math.exp(2.2 * max(liking(place), -0.3) + 0.7 * (place.district == home))

    visits = min(3 + int(rng.expovariate(1 / 8)), 28)
    visited = sorted(places, key=lambda place: rng.expovariate(pull(place)))[:visits]
    rows: list[dict[str, object]] = []
    for place in visited:
        stars = min(5, max(1, round(generosity + 1.2 * liking(place) + place.quality + rng.gauss(0, 0.45))))
        review = rng.choice(REVIEWS[stars]).format(*rng.sample(place.dishes, 2)) if rng.random() < 0.3 else ""
        day = FIRST_DAY + timedelta(rng.randrange(DAYS))
        rows.append({"user": diner, "place": place.id, "stars": stars, "date": day, "review": review})
    return rows


def write(name: str, rows: list[dict[str, object]]) -> None:
    with (FOLDER / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    rng = random.Random(7)
    places = make_places(rng)
    closed = rng.sample(places[10:], 4)
    write("places.csv", [place_row(place, place not in closed, rng) for place in places])
    ratings = [row for number in range(1, DINERS + 1) for row in diner_rows(f"d{number:03}", places, rng)]
    write("ratings.csv", sorted(ratings, key=lambda row: str(row["date"])))


if __name__ == "__main__":
    main()
