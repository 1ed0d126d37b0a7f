"""The workbench, teams and batches"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "audit_events",
        sa.Column("id", Number, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_events")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_audit_events_at", "audit_events", ["at"])

    op.create_table(
        "webhooks",
        sa.Column("id", Number, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner_id", Number, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("request_key", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("shared", sa.JSON(), nullable=False),
        sa.Column("manifest", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("is_open", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("is_paused", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("awaits_announcement", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("timed_from", sa.Double(), nullable=False),
        sa.Column("progress_then", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name=op.f("fk_batches_owner_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batches")),
        sa.UniqueConstraint(
            "owner_id", "request_key", name=op.f("uq_batches_owner_id_request_key")
        ),
    )
    op.create_table(
        "collections",
        sa.Column("id", Number, nullable=False),
        sa.Column("owner_id", Number, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("is_shared", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name=op.f("fk_collections_owner_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_collections")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("webhook_id", Number, nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("attempts", Number, server_default="0", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["webhook_id"],
            ["webhooks.id"],
            name=op.f("fk_deliveries_webhook_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deliveries")),
    )
    op.create_index("ix_deliveries_created_at", "deliveries", ["created_at"])
    op.create_index("ix_deliveries_due_at", "deliveries", ["due_at"])
    op.create_index("ix_deliveries_webhook_id", "deliveries", ["webhook_id"])

    op.create_table(
        "uploads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner_id", Number, nullable=False),
        sa.Column("length", Number, nullable=False),
        sa.Column("described", sa.JSON(), nullable=False),
        sa.Column("is_whole", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["users.id"], name=op.f("fk_uploads_owner_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_uploads")),
    )
    op.create_index("ix_uploads_expires_at", "uploads", ["expires_at"])
    op.create_index("ix_uploads_owner_id", "uploads", ["owner_id"])

    op.create_table(
        "batch_entries",
        sa.Column("id", Number, nullable=False),
        sa.Column("batch_id", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("place", Number, nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("manifest_row", Number, nullable=True),
        sa.Column("item_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name=op.f("fk_batch_entries_batch_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_batch_entries_item_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batch_entries")),
        sa.UniqueConstraint(
            "batch_id", "request", "place", name=op.f("uq_batch_entries_batch_id_request_place")
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_batch_entries_item_id", "batch_entries", ["item_id"])

    op.create_table(
        "clips",
        sa.Column("id", Number, nullable=False),
        sa.Column("collection_id", Number, nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("start_ms", Number, nullable=True),
        sa.Column("end_ms", Number, nullable=True),
        sa.Column("page", Number, nullable=True),
        sa.Column("quote", sa.JSON(), nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["collections.id"],
            name=op.f("fk_clips_collection_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_clips_item_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_clips")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_clips_collection_id", "clips", ["collection_id"])
    op.create_index("ix_clips_item_id", "clips", ["item_id"])

    op.create_table(
        "waveforms",
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("levels", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_waveforms_item_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("item_id", name=op.f("pk_waveforms")),
    )
    op.create_table(
        "edits",
        sa.Column("id", Number, nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("segment_id", Number, nullable=True),
        sa.Column("speaker_id", Number, nullable=True),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("after", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_edits_item_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["segment_id"], ["segments.id"], name=op.f("fk_edits_segment_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["speaker_id"], ["speakers.id"], name=op.f("fk_edits_speaker_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_edits")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_edits_item_id", "edits", ["item_id"])
    op.create_index("ix_edits_segment_id", "edits", ["segment_id"])
    op.create_index("ix_edits_speaker_id", "edits", ["speaker_id"])

    op.add_column("arrivals", sa.Column("request_key", sa.Text(), nullable=True))
    op.create_index("ix_arrivals_request_key", "arrivals", ["request_key"])

    op.add_column("credentials", sa.Column("label", sa.Text(), server_default="", nullable=False))

    op.add_column("items", sa.Column("sources", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("items", sa.Column("keywords", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("items", sa.Column("extra", sa.JSON(), server_default="{}", nullable=False))
    op.add_column("items", sa.Column("version", Number, server_default="0", nullable=False))
    op.add_column(
        "items", sa.Column("is_paused", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("items", sa.Column("trashed_at", sa.Double(), nullable=True))
    op.add_column(
        "items",
        sa.Column("awaits_announcement", sa.Boolean(), server_default=sa.false(), nullable=False),
    )

    op.add_column("segments", sa.Column("verified_by", sa.Text(), nullable=True))
    op.add_column(
        "segments", sa.Column("is_stale", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("segments", sa.Column("edited_by", sa.Text(), nullable=True))
    op.add_column("segments", sa.Column("version", Number, server_default="0", nullable=False))
    op.add_column(
        "segments",
        sa.Column("needs_refresh", sa.Boolean(), server_default=sa.false(), nullable=False),
    )

    op.add_column("speakers", sa.Column("version", Number, server_default="0", nullable=False))

    op.add_column(
        "users", sa.Column("is_disabled", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    _copy_details_from_arrivals()


def _copy_details_from_arrivals() -> None:
    listed = sa.column("keywords", sa.JSON), sa.column("sources", sa.JSON)
    items = sa.table("items", sa.column("id"), *listed)
    sent = sa.text("SELECT item_id, source, keywords FROM arrivals ORDER BY id")
    found: dict[str, tuple[list[str], list[str]]] = {}
    for item_id, source, keywords in op.get_bind().execute(sent.columns(keywords=sa.JSON)):
        own_sources, own_keywords = found.setdefault(item_id, ([], []))
        own_sources += [source] * bool(source)
        own_keywords += keywords
    for item_id, lists in found.items():
        sources, keywords = (list(dict.fromkeys(each)) for each in lists)
        changed = items.update().where(items.c.id == item_id)
        op.get_bind().execute(changed.values(sources=sources, keywords=keywords))
