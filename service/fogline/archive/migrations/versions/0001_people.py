"""Users, their sessions, and the audit trail."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
