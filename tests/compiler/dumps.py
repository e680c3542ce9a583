"""Looks into the dumps of a compilation."""


def final_dump(result):
    return next(result.dumps[each.index] for each in result.passes if each.stage == "final")


def stack_of(dump, text):
    """Of the first line that holds `text`."""
    number = next(number for number, line in enumerate(dump.ir.split("\n")) if text in line)
    return [(dump.sources[index].file, dump.sources[index].line) for index in dump.lines[number]]
