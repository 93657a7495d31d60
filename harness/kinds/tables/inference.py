"""From cells to a whole schema. What the user or the file states is never guessed."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from .cells import Cells
from .decimals import infer_decimal
from .doubts import Doubt
from .guessing import Evidence, guessed_field
from .questions import first_doubt
from .schema import NUMERIC, Field, Schema


def infer(
    columns: Mapping[str, Cells],
    stated: Schema,
    declared: Mapping[str, Field],
    literal: Collection[str] = (),
) -> tuple[Schema, list[Doubt]]:
    """Return a schema with a whole field for each column, and every doubt about it.

    Args:
        columns: The cells, by the column's name.
        stated: What the user says.
        declared: What the file says of each column. Its gaps are besides the usual marks.
        literal: The columns in which a word such as NA, among other words, is a word.
    """
    said = {name: stated.columns.get(name, Field()) for name in columns}
    voters = {n: columns[n] for n in said if said[n].over(declared[n]).kind in (None, *NUMERIC)}
    decimal, doubts = (stated.decimal, []) if stated.decimal else infer_decimal(voters)
    fields = {}
    for name, cells in columns.items():
        evidence = Evidence(name, cells, said[name], declared[name], decimal, name in literal)
        # Each advice is followed here, so that one refusal also has the doubts behind it.
        while doubt := first_doubt(evidence, field := guessed_field(evidence), said[name]):
            doubts.append(replace(doubt, heading=("columns", name)))
            evidence = replace(evidence, stated=evidence.stated.but(**doubt.advice))
        fields[name] = field
    return stated.but(decimal=decimal, columns=fields), doubts
