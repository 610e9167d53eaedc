import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The outside data, which is read in place beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def effort():
    """How many times its usual number of seeded cases a property test runs."""
    return int(os.environ.get("EXACTFIT_EFFORT", "1"))
