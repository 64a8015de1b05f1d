import pytest
from msgspec.structs import fields

from engine.analyses.matching_request import MatchingRequest
from engine.analyses.royston_parmar import RoystonParmarRequest
from engine.population.matching import Matching


@pytest.mark.parametrize("kind", [MatchingRequest, RoystonParmarRequest])
def test_a_request_holds_every_answer_about_matching(kind):
    # A Struct cannot inherit fields from two parents, so each repeats them, and a forgotten one would be passed over.
    held = {field.name: field.type for field in fields(kind)}
    assert {field.name: field.type for field in fields(Matching)}.items() <= held.items()
