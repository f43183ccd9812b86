import pytest

from faceodds.errors import SetupError
from faceodds.index import fast_scan


@pytest.mark.parametrize(
    "otherwise",
    [lambda places, codes: (places[::-1], codes), lambda places, codes: (places, codes[:, ::-1])],
    ids=["rows", "coordinates"],
)
def test_a_faiss_with_another_layout_is_noticed(monkeypatch, otherwise):
    fast_scan.check_fast_scan()
    write = fast_scan._Segment.write
    monkeypatch.setattr(
        fast_scan._Segment, "write", lambda it, *given: write(it, *otherwise(*given))
    )
    with pytest.raises(SetupError, match="faiss-cpu"):
        fast_scan.check_fast_scan()
