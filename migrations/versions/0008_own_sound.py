"""Which part of a stream's file is its own"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for name in ("own_from_ms", "own_until_ms"):
        op.add_column("items", sa.Column(name, Number))
