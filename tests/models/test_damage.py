"""A damaged, newer or oversized model file gets a clear error."""

import copy
import json
import random
from contextlib import suppress

import msgspec
import pytest

from reference import InputError, fit_linear
from reference.models import file, load, save
from reference.models.linear import store_linear
from tests.data.files.test_properties import damaged
from tests.models.fits import VERSION_1, figures, seeded_fit, signed

LINEAR = (VERSION_1 / "linear.json").read_text()
VALUES = [
    *(None, True, 0, 1, 2, 3, -1, 2**53, 2**70, 0.5, [], {}, [0], ["1"], [[]]),
    *("", "0", "1", "2", "-1", "1/3", "1/0", "9" * 30, "-" + "9" * 400, "1e999999999", "nan"),
    *("pure", "nominal", "ordinal", "quantitative", "gini", "variance", "tree", "Decimal"),
]


@pytest.fixture
def opened(tmp_path):
    def open_(content):
        path = tmp_path / "model.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path)

    return open_


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not a model file"),
        (LINEAR[:200], "is damaged"),
        ("x,y\n1,2\n", "not a model file"),
        (b"\x80\x04\x95pickle", "not a model file"),
        ('{"coef": [1]}', "not a model file"),
        ('{"format": "exactfit model", "version": 4, "model": 0}', "version 4, which is newer"),
        (LINEAR.replace('"version":1', '"version":0'), "no format version 0"),
        (LINEAR.replace('"rows":5', '"rows":6'), "checksum"),
        (signed(json.loads(LINEAR)["model"] | {"more": 1}), "unknown field"),
        (signed(json.loads(LINEAR)["model"] | {"denominator": "9" * 500_001}), "length <= 500000"),
        ('{"model":' + "[" * 1_000_000, "nested too deeply"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_the_message_names_the_file_and_the_cause(opened, content, cause):
    with pytest.raises(InputError, match=rf"model\.json .*{cause}"):
        opened(content)


def test_the_limit_on_size(opened, tmp_path, monkeypatch):
    model = opened(LINEAR)
    monkeypatch.setattr(file, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="past the limit of 100 bytes"):
        opened(LINEAR)
    with pytest.raises(InputError, match="past the limit of 100 bytes"):
        save(model, tmp_path / "other.json")


def test_damaged_bytes_give_an_error_or_the_same_model(opened, effort):
    rng = random.Random(0)
    originals = [(path.read_bytes(), load(path)) for path in sorted(VERSION_1.iterdir())]
    refused = 0
    for _ in range(1_000 * effort):
        content, model = rng.choice(originals)
        at = rng.randrange(len(content))
        flipped = content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :]
        try:
            assert opened(rng.choice([flipped, damaged(content, rng)])) == model
        except InputError:
            refused += 1
    assert refused > 900 * effort


def places(value):
    """Each list or object inside, with each of its keys."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def test_wrong_content_under_a_right_checksum_gives_an_error_or_a_model_that_works(
    opened, tmp_path, effort
):
    rng, worked = random.Random(1), 0
    for _ in range(40 * effort):
        model, X = seeded_fit(rng)
        save(model, tmp_path / "good.json")
        good = json.loads((tmp_path / "good.json").read_bytes())["model"]
        assert opened(signed(good)) == model
        for _ in range(25):
            spots = [*places(bad := copy.deepcopy(good))]
            (holder, key), (other, its_key) = rng.choices(spots, k=2)
            holder[key] = copy.deepcopy(rng.choice([other[its_key], *rng.choices(VALUES, k=3)]))
            if rng.random() < 0.1:
                del holder[key]
            with suppress(InputError):
                loaded = opened(signed(bad))
                # A linear fit's sums are checked in pairs alone, which is enough for predicting.
                worked += len(figures(loaded, X) if "nodes" in good else loaded.predict(X)) > 0
    assert 0 < worked < 500 * effort


def test_made_up_linear_sums_give_an_error_or_a_summary(opened, effort):
    """Every pair of these sums is possible, but many of the whole matrices are not."""
    saved = fit_linear([[0, 1], [1, 0], [2, 2]], [0, 1, 3])
    stored, refused = msgspec.to_builtins(store_linear(saved)), 0
    for seed in range(300 * effort):
        r = random.Random(seed)
        sums = [[*(str(r.randint(-2, 2)) for _ in range(row)), "2"] for row in range(4)]
        changes = {"sums": sums, "rows": r.choice([2, 3, 9]), "intercept": r.random() < 0.7}
        try:
            assert not opened(signed(stored | changes)).summary().anova.residual_ss < 0
        except InputError as error:
            refused += "no rows could have" in str(error)
    assert refused > 50
