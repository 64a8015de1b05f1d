"""The settings that a patient's outlook is shown with. What the site sets wins over what the user chose."""

from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import Refusal
from engine.files import read_bytes
from engine.prediction.general_population import find_population
from engine.prediction.life_table import LifeTable
from engine.settings import Paper, load_preferences, load_site, site_folder


@dataclass(frozen=True, slots=True, eq=False)
class Surroundings:
    population: LifeTable | None = None
    hospital: str = ""
    logo: bytes = b""  # an image file's content
    paper: Paper | None = None
    problems: tuple[str, ...] = ()  # settings that could not be used


def letterhead() -> Surroundings:
    """The part that needs no file but the settings themselves."""
    site, own = load_site(), load_preferences()
    return Surroundings(hospital=site.hospital or own.hospital or "", paper=site.paper or own.paper)


def load_surroundings(life_table: str | None = None) -> Surroundings:
    """It may read from a network share, so the window calls it in a job."""
    site, own = load_site(), load_preferences()
    population, logo, problems = None, b"", []
    if life_table:
        population = find_population(life_table)
    elif name := site.life_table or own.life_table:
        try:
            population = find_population(name)
        except Refusal as refusal:
            problems.append(f"The life table in the settings cannot be used. {refusal}")
    if path := site_folder() / site.logo if site.logo else Path(own.logo) if own.logo else None:
        try:
            logo = read_bytes(path)
        except Refusal as refusal:
            problems.append(f"The logo in the settings cannot be used. {refusal.cause}")
    return replace(letterhead(), population=population, logo=logo, problems=tuple(problems))
