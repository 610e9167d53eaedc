"""What the user is told about a column: what it holds, and whether it is in a model's unit."""

from reference.data.files.kinds import Sample
from reference.data.files.labels import Labels
from reference.data.files.notation import Notation, readings
from reference.data.files.options import cell_message, option, quoted


def described(sample: Sample, reader: Notation | Labels, n_missing: int) -> tuple[str, str]:
    """A column's kind, and its name with whatever else is worth knowing."""
    if not sample.count:
        return "empty", quoted(sample.name)
    gaps = f"{n_missing:,} missing" if n_missing else ""
    if isinstance(reader, Labels):
        kind = "ordinal" if reader.ordered else "nominal"
        detail = f"{len(reader.levels):,} level{'s' * (len(reader.levels) != 1)}"
        if any(code < 0 and cell.strip() == "NA" for cell, code in reader.codes.items()):
            gaps += "; if NA is a level, pass --not-missing NA"
    else:
        kind = "numbers" + " with decimal commas" * (reader.mark == "comma")
        detail = "percent, divided by 100" if reader.unit == "%" else reader.unit
    details = ", ".join(filter(None, [detail, gaps]))
    return kind, quoted(sample.name) + f" ({details})" * bool(details)


def change_of_unit(sample: Sample, found: str, fitted: str) -> str | None:
    """The question to ask if a column's sign may give its numbers another scale than a model's.

    A currency sign may come or go. A percent sign may not, as a plain 4 can stand for 4% or 400%.
    """
    first = next((item for item in sample.values().items() if readings(item[0])), None)
    if first is None or found == fitted or not ("%" in (found, fitted) or (found and fitted)):
        return None
    if fitted == "%":
        problem = "has no percent sign, but the model was fitted to percentages, with 4% as 0.04"
        advice = "Write the sign; or, if 0.04 means 4% here, as in a workbook's percent cells,"
    elif fitted:
        problem = f"has the sign {found}, but the model was fitted to {fitted}"
        advice = "Convert the numbers; or, to take them as they are,"
    else:
        problem = "is a percentage, but the model was fitted to numbers with no such sign"
        advice = "If it had 4 for 4%, take the signs off; if 0.04, as from a workbook,"
    message = cell_message(first[1], sample.name, first[0], problem)
    return f"{message}\n  {advice} pass {option('ignore-unit', sample.name)}"
