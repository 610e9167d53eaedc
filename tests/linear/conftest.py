import pytest

from reference.linear.engine import blocks


@pytest.fixture(params=["digits", "integers"])
def either_path(request, monkeypatch):
    """Small inputs go the way of large ones, and then their own."""
    if request.param == "digits":
        monkeypatch.setattr(blocks, "FEW_ROWS", 0)
