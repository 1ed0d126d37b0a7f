"""Speech profiles, the glossary, captions and separate channels"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "glossary_terms",
        sa.Column("term", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("term", name=op.f("pk_glossary_terms")),
    )
    op.create_table(
        "captions",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("item_id", "filename")),
        sa.Column("lines", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("item_id", name=op.f("pk_captions")),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_captions_item_id"), ondelete="CASCADE"
        ),
    )
    for name, kind, default in (
        ("profile", sa.Text(), "balanced"),
        ("glossary", sa.JSON(), "[]"),
        ("speech_models", sa.JSON(), "{}"),
    ):
        op.add_column("items", sa.Column(name, kind, server_default=default, nullable=False))
    op.add_column("items", sa.Column("redo_from", sa.Text()))
    op.create_index("ix_items_redo_from", "items", ["redo_from"])
    for table in ("passages", "segments", "speakers"):
        op.add_column(table, sa.Column("channel", Number))
