"""A file's decimals carry their rounding into the fit, and into the saved model."""

import pandas as pd
import pytest


def test_celsius_written_to_ten_digits_beside_fahrenheit(exactfit, shared):
    air = pd.read_csv(shared / "data/rpart/airquality.csv").dropna()
    air = air.assign(C=(air.Temp - 32) * 5 / 9)[["Wind", "Temp", "C", "Ozone"]]
    text = air.to_csv(index=False, float_format="%.10g")
    fitted = exactfit("linear air.csv --target Ozone --save model.json", air=text)
    assert "rank: 3" in fitted.out
    assert "C: a combination of other columns" in fitted.out
    predicted = exactfit("predict model.json new.csv", new="Wind,Temp,C\n10,80,26.67\n")
    assert float(predicted.rows[1][-1]) == pytest.approx(45.9, abs=0.05)  # as R gives
    assert "rank: 4" in exactfit("linear air.csv --target Ozone --exact-rank").out
