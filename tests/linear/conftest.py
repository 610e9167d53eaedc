import inspect
import textwrap
import types

import pytest

from reference.linear.engine import blocks


@pytest.fixture(params=["digits", "integers"])
def either_path(request, monkeypatch):
    """Small inputs go the way of large ones, and then their own."""
    if request.param == "digits":
        monkeypatch.setattr(blocks, "FEW_ROWS", 0)


@pytest.fixture
def plant(monkeypatch):
    """Change some of a function's source, for the length of one test."""

    def change(function, old, new):
        source = textwrap.dedent(inspect.getsource(function))
        assert old in source
        module = compile(source.replace(old, new), "<planted fault>", "exec")
        codes = [code for code in module.co_consts if isinstance(code, types.CodeType)]
        monkeypatch.setattr(function, "__code__", codes[-1])

    return change
