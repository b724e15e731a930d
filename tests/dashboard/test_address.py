from urllib.parse import parse_qsl

from dashboard.state.choices import Choices


def test_choices_come_back_whole_from_their_address():
    odd = ("a,b", "50% & more", "</script>")
    choices = Choices(cell="0 07&x=1", journey=odd, sure=True, model_a="markov")
    assert Choices().with_query(dict(parse_qsl(choices.address[1:]))) == choices
    assert "<" not in choices.address


def test_places_are_forgotten_when_the_cells_change():
    choices = Choices(cell="r1c1", journey=("0 r1c2",), days="7").for_places("squares")
    assert choices.for_places("squares") == choices
    assert choices.for_places("hexagons") == Choices(cells="hexagons", days="7")
