"""The lexicon"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "lexicon_dumps",
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("language", "date", "table_name")
        ),
        *(sa.Column(name, Number, nullable=False) for name in ("links", "pairs")),
        sa.Column("imported_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("language", name=op.f("pk_lexicon_dumps")),
    )
    texts = ("a_language", "a_title", "a_key", "b_language", "b_title", "b_key", "author")
    op.create_table(
        "own_pairs",
        sa.Column("id", Number, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_own_pairs")),
        sqlite_autoincrement=True,
    )
    for table, name in (("items", "awaits_lexicon"), ("mentions", "is_in_original")):
        op.add_column(
            table, sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)
        )
    for table, name in (
        ("own_pairs", "a_key"),
        ("own_pairs", "b_key"),
        ("items", "awaits_lexicon"),
    ):
        op.create_index(f"ix_{table}_{name}", table, [name])
