"""An eighth quality cue, blockiness, which is 0 for the faces that are already stored."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_CUE_BYTES = 4


def upgrade() -> None:
    for name in ("cues", "next_cues"):
        cues = sa.column(name, sa.LargeBinary)
        # SQLite's || gives text, with the same bytes.
        longer = sa.cast(cues.op("||")(sa.literal(bytes(_CUE_BYTES), sa.LargeBinary)), cues.type)
        faces = sa.table("faces", cues)
        op.execute(
            faces.update().where(sa.func.length(cues) == 7 * _CUE_BYTES).values({name: longer})
        )
