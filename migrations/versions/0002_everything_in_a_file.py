"""Speakers, voices, shots, documents and mentions"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "voices",
        sa.Column("id", Number, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("owner_id", Number, nullable=False),
        sa.Column("named_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name=op.f("fk_voices_owner_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_voices")),
        sa.UniqueConstraint("folded_name", name=op.f("uq_voices_folded_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "shots",
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("start_ms", Number, autoincrement=False, nullable=False),
        sa.Column("end_ms", Number, nullable=False),
        sa.Column("key_ms", Number, nullable=True),
        sa.Column("read_ms", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_shots_item_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("item_id", "start_ms", name=op.f("pk_shots")),
    )
    op.create_table(
        "speakers",
        sa.Column("id", Number, nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("number", Number, nullable=False),
        sa.Column("turns", sa.JSON(), nullable=False),
        sa.Column("speech_ms", Number, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("estimated_gender", sa.Text(), nullable=False),
        sa.Column("corrected_gender", sa.Text(), nullable=True),
        sa.Column("voice_id", Number, nullable=True),
        sa.Column("is_confirmed", sa.Boolean(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_speakers_item_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["voice_id"], ["voices.id"], name=op.f("fk_speakers_voice_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_speakers")),
        sa.UniqueConstraint("item_id", "number", name=op.f("uq_speakers_item_id_number")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("speakers", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_speakers_voice_id"), ["voice_id"], unique=False)

    op.create_table(
        "rejections",
        sa.Column("speaker_id", Number, nullable=False),
        sa.Column("voice_id", Number, nullable=False),
        sa.ForeignKeyConstraint(
            ["speaker_id"],
            ["speakers.id"],
            name=op.f("fk_rejections_speaker_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["voice_id"], ["voices.id"], name=op.f("fk_rejections_voice_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("speaker_id", "voice_id", name=op.f("pk_rejections")),
    )
    with op.batch_alter_table("rejections", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_rejections_voice_id"), ["voice_id"], unique=False)

    op.create_table(
        "voiceprints",
        sa.Column("id", Number, nullable=False),
        sa.Column("speaker_id", Number, nullable=True),
        sa.Column("voice_id", Number, nullable=True),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("rank", Number, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.Column("bar", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["speaker_id"],
            ["speakers.id"],
            name=op.f("fk_voiceprints_speaker_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["voice_id"], ["voices.id"], name=op.f("fk_voiceprints_voice_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_voiceprints")),
    )
    with op.batch_alter_table("voiceprints", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_voiceprints_speaker_id"), ["speaker_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_voiceprints_voice_id"), ["voice_id"], unique=False)

    with op.batch_alter_table("segments", table_kwargs={"sqlite_autoincrement": True}) as batch_op:
        batch_op.add_column(sa.Column("kind", sa.Text(), server_default="speech", nullable=False))
        batch_op.add_column(sa.Column("page", Number, nullable=True))
        batch_op.add_column(sa.Column("speaker_id", Number, nullable=True))
        batch_op.alter_column("start_ms", existing_type=Number, nullable=True)
        batch_op.alter_column("end_ms", existing_type=Number, nullable=True)
        batch_op.create_index(batch_op.f("ix_segments_speaker_id"), ["speaker_id"], unique=False)
        batch_op.create_foreign_key(
            batch_op.f("fk_segments_speaker_id"),
            "speakers",
            ["speaker_id"],
            ["id"],
            ondelete="SET NULL",
        )

    op.create_table(
        "mentions",
        sa.Column("id", Number, nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("segment_id", Number, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("start", Number, nullable=False),
        sa.Column("end", Number, nullable=False),
        sa.Column("start_ms", Number, nullable=True),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name=op.f("fk_mentions_item_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["segment_id"], ["segments.id"], name=op.f("fk_mentions_segment_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_mentions")),
    )
    with op.batch_alter_table("mentions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_mentions_item_id"), ["item_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_mentions_segment_id"), ["segment_id"], unique=False)

    # Never in a batch: SQLite would drop the table, and with it every row that refers to an item.
    op.alter_column("items", "speech_ms", new_column_name="language_amounts")
    # They are derived, and the indexer makes them again in their new form.
    op.execute("DELETE FROM term_maps")
    op.add_column("jobs", sa.Column("after", sa.JSON(), server_default="[]", nullable=False))
