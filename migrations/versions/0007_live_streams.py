"""Live streams"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "streams",
        *(sa.Column(n, sa.Text(), nullable=False) for n in ("id", "name", "schedule", "timezone")),
        *(sa.Column(name, sa.Text()) for name in ("url", "language", "lease", "error")),
        *(
            sa.Column(n, sa.Double(), nullable=False)
            for n in ("created_at", "lease_until", "heard_at")
        ),
        sa.Column("owner_id", Number, nullable=False),
        sa.Column("sample_rate", Number),
        sa.Column("retention_days", sa.Double()),
        sa.Column("is_enabled", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_streams")),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name=op.f("fk_streams_owner_id")),
    )
    for name in ("stream_id", "live_state"):
        op.add_column("items", sa.Column(name, sa.Text()))
        op.create_index(f"ix_items_{name}", "items", [name])
    op.add_column("items", sa.Column("started_at", sa.Double()))
    op.add_column("items", sa.Column("gaps", sa.JSON(), server_default="[]", nullable=False))
    with op.batch_alter_table("alerts", table_kwargs={"sqlite_autoincrement": True}) as alerts:
        alerts.add_column(sa.Column("start_ms", Number))
        alerts.drop_constraint("uq_alerts_search_id_item_id", type_="unique")
        columns = ["search_id", "item_id", "start_ms"]
        alerts.create_unique_constraint("uq_alerts_search_id_item_id_start_ms", columns)
