"""Differences of spelling that carry no meaning, and the names of the months."""

import unicodedata
from functools import cache

# English, German, the Nordic languages, Dutch, French, Spanish, Italian, Portuguese, Polish, Turkish and Russian;
# then Czech, Hungarian, Greek and Ukrainian.
_MONTHS = (
    "january januar januari jänner janvier enero gennaio janeiro tammikuuta stycznia styczeń ocak января январь "
    "ledna leden január ιανουαρίου ιανουάριος січня",
    "february februar februari février febrero febbraio fevereiro helmikuuta lutego luty şubat февраля февраль "
    "luty února únor φεβρουαρίου φεβρουάριος лютого",
    "march märz maerz mrz mars marts maart mrt marzo março maaliskuuta marca marzec mart марта "
    "března březen március μαρτίου μάρτιος березня",
    "april avril abril aprile huhtikuuta kwietnia kwiecień nisan апреля апрель "
    "dubna duben április απριλίου απρίλιος квітня",
    "may mai maj mei mayo maggio maio toukokuuta maja mayıs мая май května květen május μαΐου μάιος травня",
    "june juni juin junio giugno junho kesäkuuta czerwca czerwiec haziran июня июнь "
    "června červen június ιουνίου ιούνιος червня",
    "july juli juillet julio luglio julho heinäkuuta lipca lipiec temmuz июля июль "
    "července červenec július ιουλίου ιούλιος липня",
    "august augusti augustus août agosto elokuuta sierpnia sierpień ağustos августа "
    "elo srpna srpen augusztus αυγούστου αύγουστος серпня",
    "september septembre septiembre settembre setembro syyskuuta września wrzesień eylül сентября сентябрь "
    "září szeptember setiembre σεπτεμβρίου σεπτέμβριος вересня",
    "october oktober octobre octubre ottobre outubro lokakuuta października ekim октября октябрь "
    "październik října říjen οκτωβρίου οκτώβριος жовтня",
    "november novembre noviembre novembro marraskuuta listopada kasım ноября ноябрь "
    "listopadu νοεμβρίου νοέμβριος листопада",
    "december dezember desember décembre diciembre dicembre dezembro joulukuuta grudnia aralık декабря декабрь "
    "grudzień prosince prosinec δεκεμβρίου δεκέμβριος грудня",
)


def caseless(text: str) -> str:
    # Turkish has a dotted capital and a dotless small i.
    return unicodedata.normalize("NFKC", text).casefold().replace("ı", "i").replace("i\u0307", "i")


def simplified(text: str) -> str:
    """Without differences of case, width or spacing."""
    return " ".join(caseless(text).split())


def unaccented(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))
    return unicodedata.normalize("NFC", "".join(letters))


def month_name(month: int) -> str:
    """In English, whatever the computer's language."""
    return _MONTHS[month - 1].split()[0].title()


def month_named(word: str) -> int:
    """0 unless the word begins the name of just one month."""
    return _months_by_beginning().get(unaccented(caseless(word)), 0)


@cache
def _months_by_beginning() -> dict[str, int]:
    names = {name: month for month, names in enumerate(_MONTHS, 1) for name in unaccented(caseless(names)).split()}
    beginnings: dict[str, int] = {}
    for name, month in names.items():
        # "Mar" is March, though the Finnish November begins so too.
        for length in range(3 + ("kuuta" in name), len(name)):
            if beginnings.setdefault(name[:length], month) != month:
                beginnings[name[:length]] = 0
    return beginnings | names
