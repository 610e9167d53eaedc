"""Model files: a fitted linear model or tree as JSON, with nothing rounded.

>>> import tempfile
>>> from reference.linear import fit_linear
>>> fit = fit_linear([[1], [2], [4]], [1, 2, 3])
>>> with tempfile.TemporaryDirectory() as folder:
...     save(fit, f"{folder}/model.json")
...     load(f"{folder}/model.json") == fit
True
"""

from reference.models.file import Model, load, save

__all__ = ["Model", "load", "save"]
