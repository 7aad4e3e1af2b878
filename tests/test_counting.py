from hypothesis import given
from hypothesis import strategies as st

from postcrunch.counting import coded
from postcrunch.counting.coder import Coder
from postcrunch.native.arrays import strings

texts = st.lists(st.text("a\0é", max_size=11) | st.text().map("same start".__add__))


@given(texts, texts)
def test_codes_sort_as_their_strings_do(plain, encoded):
    codes, names = coded(
        [strings(["x", *plain])[1:], strings(["y", *encoded]).dictionary_encode()[1:]]
    )
    assert names.to_pylist() == sorted({*plain, *encoded})
    assert [names[code].as_py() for code in codes] == plain + encoded


def test_a_coder_grows_and_finds_without_adding():
    coder, words = Coder(), [f"{'word' * (x % 3)}{x}" for x in range(100_000)]
    assert coder.codes(strings(words * 2)).tolist() == [*range(100_000)] * 2
    assert coder.find(strings([words[7], "new"])).tolist() == [7, -1]
    assert coder.names().to_pylist() == words
