import pytest

from reference.linear.engine import blocks, kept_rows


@pytest.fixture(params=["digits", "integers", "rows"])
def either_path(request, monkeypatch):
    """Small inputs are summed as large ones are, then in their own way, and then not at all."""
    if request.param == "digits":
        monkeypatch.setattr(blocks, "FEW_ROWS", 0)
    if request.param != "rows":
        monkeypatch.setattr(kept_rows, "MAX_ROWS", 0)
